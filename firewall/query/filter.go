package query

import (
	"path/filepath"
	"slices"
	"strings"

	"dent8/firewall/citation"
	"dent8/firewall/internal/view"
	"dent8/firewall/proposal"
	"dent8/firewall/search"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

// diagnosticKind is the kind of subject whose streams are omitted unless requested.
const diagnosticKind = "diagnostic"

// A Filter restricts a list of facts. Names match in any spelling.
type Filter struct {
	Kind      string `json:"kind,omitempty"`
	Key       string `json:"key,omitempty"`
	Predicate string `json:"predicate,omitempty"`
	// Match contains words that must all occur in a fact's name, value or heading. See [search.Matcher].
	Match string `json:"match,omitempty"`
	// Path lists files and directories. A fact must cite or apply to one of them. In a ranked query, they are a signal
	// instead.
	Path proposal.StringList `json:"path,omitempty"`
	// MinAuthority is the lowest authority to include, or 0.
	MinAuthority       primitive.Level `json:"min_authority,omitzero"`
	IncludeDiagnostics bool            `json:"include_diagnostics,omitzero"`
	// Source is the only source to include, or "".
	Source string `json:"-"`
	// Since excludes the facts that were recorded before it.
	Since proposal.TimeSpec `json:"-"`
}

// IsRestrictive reports whether the filter can exclude a fact that the zero filter includes.
func (f Filter) IsRestrictive() bool {
	restrictsName := f.Kind != "" || f.Key != "" || f.Predicate != ""
	restrictsOrigin := f.MinAuthority != 0 || f.Source != "" || f.Since != ""
	return restrictsName || restrictsOrigin || f.Match != "" || len(f.Path) > 0
}

func (f Filter) includesStream(stream primitive.Stream) bool {
	name := stream.Name()
	return (f.IncludeDiagnostics || name.Subject.Kind != diagnosticKind) &&
		(f.Kind == "" || name.Subject.Kind == primitive.FoldName(f.Kind)) &&
		(f.Key == "" || name.Subject.Key == primitive.FoldName(f.Key)) &&
		(f.Predicate == "" || name.Predicate == primitive.FoldPredicate(name.Subject.Kind, f.Predicate))
}

// resolvePaths converts the user's paths to paths from the root of the work tree, which is ".". That of a directory
// ends with a slash.
func (r *Reader) resolvePaths(checkout *citation.Checkout, userPaths []string) ([]string, error) {
	const maxInspectedPaths = 256

	resolved := make([]string, len(userPaths))
	for i, userPath := range userPaths {
		rootPath, err := checkout.ResolvePath(r.ws.Dir, userPath)
		if err != nil {
			return nil, err
		}

		isDirectory := strings.HasSuffix(userPath, "/")
		if !isDirectory && i < maxInspectedPaths {
			isDirectory = fsutil.IsDir(filepath.Join(r.ws.Repo.WorkTree, rootPath))
		}
		if isDirectory && rootPath != "." {
			rootPath += "/"
		}
		resolved[i] = rootPath
	}
	return resolved, nil
}

// A valueMatcher applies the parts of a [Filter] that concern one value.
type valueMatcher struct {
	view *view.View
	// words is nil if any text matches.
	words *search.Matcher
	// paths are the result of resolvePaths.
	paths        []string
	minAuthority primitive.Level
	source       string
	since        primitive.Time
}

func (r *Reader) newValueMatcher(v *view.View, filter Filter) (valueMatcher, error) {
	matcher := valueMatcher{view: v, minAuthority: filter.MinAuthority}
	if filter.Match != "" {
		matcher.words = search.NewMatcher(filter.Match)
	}

	var err error
	if filter.Source != "" {
		matcher.source, err = primitive.ParseSource(filter.Source)
		if err != nil {
			return matcher, err
		}
	}
	matcher.since, err = filter.Since.ParseStart("since", v.Now)
	if err != nil {
		return matcher, err
	}

	matcher.paths, err = r.resolvePaths(v.Checkout, filter.Path)
	return matcher, err
}

// matchesValue does not test the text of a hidden value, because the number of matches would reveal it.
func (m valueMatcher) matchesValue(value view.StreamValue) bool {
	f := value.Fact
	if f.Authority < m.minAuthority || f.At < m.since || m.source != "" && f.Source != m.source {
		return false
	}
	if m.view.IsHidden(value) {
		return true
	}
	if m.words != nil && !m.words.Match(f.Name.String(), f.Value.String(), f.GetApplicability().Heading) {
		return false
	}
	return len(m.paths) == 0 || m.appliesToPaths(f.GetApplicability().AppliesTo) || m.citesPaths(value)
}

// appliesToPaths reports whether one of the paths is in the scope globs, or is a directory that contains it.
func (m valueMatcher) appliesToPaths(globs []string) bool {
	return slices.ContainsFunc(globs, m.containsPath) || slices.ContainsFunc(m.paths, func(rootPath string) bool {
		if directory, isDirectory := strings.CutSuffix(rootPath, "/"); isDirectory {
			return search.MatchDirectory(globs, directory)
		}
		return search.MatchPath(globs, rootPath)
	})
}

func (m valueMatcher) citesPaths(value view.StreamValue) bool {
	statuses, _ := m.view.CheckCitations(value.Fact)
	return slices.ContainsFunc(statuses, func(status citation.Status) bool {
		return m.containsPath(status.Path) || m.containsPath(status.Citation.Path)
	})
}

func (m valueMatcher) containsPath(innerPath string) bool {
	return slices.ContainsFunc(m.paths, func(rootPath string) bool {
		return rootPath == "." || strings.HasPrefix(innerPath+"/", strings.TrimSuffix(rootPath, "/")+"/")
	})
}
