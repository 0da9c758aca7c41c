package proposal

import (
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/search"
	"dent8/internal/errcode"
)

// rootGlob is the normalized glob of the whole repository.
const rootGlob = "**"

// HasApplicability reports whether the request specifies a path scope, a heading or always.
func (r Request) HasApplicability() bool { return len(r.AppliesTo) > 0 || r.Heading != "" || r.Always }

// parseApplicability returns the canonical form, so that two spellings of one scope or heading are the same fact.
func (r Request) parseApplicability(op fact.Op) (fact.Applicability, error) {
	parsed := fact.Applicability{Heading: strings.Join(strings.Fields(r.Heading), " "), Always: r.Always}

	switch {
	case r.HasApplicability() && !op.CreatesFact() && op != fact.Reinforce:
		return parsed, errcode.Errorf(errcode.InvalidArgument, "%s takes no applies_to, heading or always", op).
			WithHint(`select the fact with --fact ID, or "fact" in a proposal or a tool call`)
	case len(parsed.Heading) > fact.MaxHeadingBytes:
		return parsed, errcode.Errorf(errcode.LimitExceeded,
			`field "heading" has %d bytes, over the limit of %d`, len(parsed.Heading), fact.MaxHeadingBytes)
	case len(r.AppliesTo) > fact.MaxEvidence:
		return parsed, errcode.Errorf(errcode.LimitExceeded,
			`field "applies_to" has %d items, over the limit of %d`, len(r.AppliesTo), fact.MaxEvidence)
	}

	var globs []string
	for _, glob := range r.AppliesTo {
		normalized, err := search.NormalizeGlob(glob)
		if err != nil {
			return parsed, errcode.Errorf(errcode.InvalidArgument, `field "applies_to": %w`, err).
				WithHint("use a directory or a glob from the repository root, such as packages/api or **/*.sql")
		}
		globs = append(globs, normalized)
	}
	if !slices.Contains(globs, rootGlob) {
		slices.Sort(globs)
		parsed.AppliesTo = slices.Compact(globs)
	}
	return parsed, nil
}
