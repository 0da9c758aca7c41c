package citation

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// Cite returns a citation of the current content of spec, which is PATH, PATH:FROM[-TO], PATH#LFROM[-LTO], or an
// anchor that [anchor.Parse] accepts. PATH is absolute or relative to directory, and an empty directory is the work
// tree root. If a file is named exactly spec, that file is cited.
func (c *Checkout) Cite(ctx context.Context, directory, spec string) (fact.Citation, error) {
	location, err := c.parseSpec(ctx, directory, spec)
	if err != nil {
		return fact.Citation{}, err
	}
	return c.citeLocation(ctx, location)
}

// citeLocation returns location with the hashes and the commit of its current content.
func (c *Checkout) citeLocation(ctx context.Context, location fact.Citation) (fact.Citation, error) {
	if location.IsPathOnly() {
		return c.citePath(ctx, location)
	}
	if err := location.Validate(); err != nil {
		return fact.Citation{}, newCiteError(errcode.From(err).Code, location, err)
	}
	text, err := c.loadText(ctx, location.Path)
	if err != nil {
		return fact.Citation{}, wrapReadError(location, err)
	}

	if location.Anchor.Kind == fact.AnchorFragment {
		location, err = resolveFragment(text, location)
	} else {
		location, err = fingerprintLines(text, location)
	}
	if err != nil {
		return fact.Citation{}, err
	}

	commit, err := c.resolveBaseCommit(ctx)
	if err != nil && !errors.Is(err, errMissing) {
		return fact.Citation{}, newCiteError(errcode.StoreUnavailable, location, err)
	}

	// A reader without support for anchors compares these exact lines.
	content := text.sliceSpan(getCitedSpan(location))
	location.Size = len(content)
	location.Hash = sha256.Sum256(content)
	location.Rev = commit
	return location, nil
}

// fingerprintLines returns location, a line range or a whole file, with the fingerprint of its normalized content.
func fingerprintLines(text *fileText, location fact.Citation) (fact.Citation, error) {
	if location.From != 0 && location.To > text.countLines() {
		cause := fmt.Errorf("the file ends at line %d", text.countLines())
		return fact.Citation{}, newCiteError(errcode.InvalidArgument, location, cause)
	}
	span := getCitedSpan(location)
	if len(bytes.TrimSpace(text.sliceSpan(span))) == 0 {
		cause := errors.New("the content is blank, and would match anywhere")
		return fact.Citation{}, newCiteError(errcode.InvalidArgument, location, cause)
	}

	// White space is data in a binary file, which is therefore compared exactly.
	isBinary := bytes.IndexByte(text.decode().data, 0) >= 0
	if fingerprint, err := text.parse().Fingerprint(span); err == nil && !isBinary {
		location.Anchor.Fingerprint = fingerprintPrefix + fingerprint.String()
	}
	return location, nil
}

// resolveFragment returns location with the qualified name, the lines and the fingerprint of what its anchor selects.
func resolveFragment(text *fileText, location fact.Citation) (fact.Citation, error) {
	fragment, err := anchor.ParseFragment(location.Path, location.Anchor.Target)
	if err != nil {
		return fact.Citation{}, wrapAnchorError(location, err)
	}
	resolved, err := text.parse().Resolve(fragment)
	if err != nil {
		return fact.Citation{}, wrapAnchorError(location, err)
	}

	location.From = resolved.Span.From
	location.To = resolved.Span.To
	location.Anchor.Target = resolved.Anchor.Fragment()
	location.Anchor.Fingerprint = computeFragmentFingerprint(resolved)
	return location, nil
}

// wrapAnchorError returns the coded error for an anchor that cannot be resolved. Its hint lists the candidates.
func wrapAnchorError(location fact.Citation, cause error) error {
	code := errcode.InvalidArgument
	if errors.Is(cause, anchor.LimitExceeded) {
		code = errcode.LimitExceeded
	}

	failure, ok := errors.AsType[*anchor.Error](cause)
	if !ok || len(failure.Candidates) == 0 {
		return newCiteError(code, location, cause).WithHint(specHint)
	}

	var candidates []string
	for _, candidate := range failure.Candidates {
		candidates = append(candidates, safetext.EscapeLine(location.Path+"#"+candidate))
	}
	return newCiteError(code, location, errors.New(failure.Message)).
		WithHint("candidates: %s", strings.Join(candidates, ", "))
}

func newCiteError(code errcode.Code, location fact.Citation, cause error) *errcode.Error {
	return errcode.Errorf(code, "cannot cite %s: %w", location, cause)
}

// wrapReadError returns the coded error for a file that cannot be cited because reading it failed with cause.
func wrapReadError(location fact.Citation, cause error) error {
	switch {
	case errors.Is(cause, errTooLarge):
		return newCiteError(errcode.LimitExceeded, location, cause)
	case errors.Is(cause, errMissing) && strings.ContainsAny(location.Path, ":#"):
		return newCiteError(errcode.InvalidArgument, location, cause).WithHint(specHint)
	case errors.Is(cause, errIgnored):
		return newCiteError(errcode.InvalidArgument, location, cause).WithHint("cite a file that other clones have too")
	case isPathError(cause):
		return newCiteError(errcode.InvalidArgument, location, cause)
	}
	return newCiteError(errcode.StoreUnavailable, location, cause)
}

// resolveBaseCommit returns the ID of the commit that the files are based on. HEAD is read
// without git, because starting a process would be a large part of a write's latency.
func (c *Checkout) resolveBaseCommit(ctx context.Context) (string, error) {
	revision := c.source.baseRevision()
	if revision == "HEAD" && !c.isHeadLoaded {
		c.isHeadLoaded = true
		head, _ := os.ReadFile(filepath.Join(c.git.repo.GitDir, "HEAD"))
		target := strings.TrimSpace(string(head))
		if branch, ok := strings.CutPrefix(target, "ref: "); ok {
			c.head, _ = c.git.repo.ReadRef(branch)
		} else if primitive.IsCommitID(target) {
			c.head = gitstore.ID(target)
		}
	}

	if c.head != "" {
		return string(c.head), nil
	}
	return c.git.peelRevision(ctx, revision, "commit")
}
