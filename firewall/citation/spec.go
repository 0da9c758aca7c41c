package citation

import (
	"context"
	"errors"
	"strings"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
	"dent8/internal/errcode"
)

const specHint = "write PATH, PATH:FROM[-TO], PATH#NAME, PATH#/json/pointer, PATH#text=STRING or exists:PATH"

// ResolveSpec returns spec with its path relative to the work tree root. The arguments are those of [Checkout.Cite].
// It reads no file content, so it takes no context.
func (c *Checkout) ResolveSpec(directory, spec string) (string, error) {
	location, err := c.parseSpec(context.Background(), directory, spec)
	return location.String(), err
}

// parseSpec returns the location that spec denotes. The name of an existing file takes precedence over any other
// reading of its characters.
func (c *Checkout) parseSpec(ctx context.Context, directory, spec string) (fact.Citation, error) {
	isFile := func(name string) bool {
		resolved, err := c.ResolvePath(directory, name)
		return err == nil && c.source.hasPath(ctx, resolved)
	}
	resolve := func(location fact.Citation) (fact.Citation, error) {
		resolved, err := c.ResolvePath(directory, location.Path)
		location.Path = resolved
		return location, err
	}

	// Cleaning a path would interpret the slashes and dots in the text of an anchor.
	isCleanable := !strings.Contains(spec, "#") || !strings.Contains(spec, "..")
	if !strings.ContainsAny(spec, ":#") || isCleanable && isFile(spec) {
		return resolve(fact.Citation{Path: spec})
	}

	rangePath, suffix, hasRange := cutLineRange(spec)
	if !hasRange || !isCleanable || !isFile(rangePath) {
		parsed, err := parseAnchor(spec, isFile)
		switch {
		case err == nil && parsed.Kind == anchor.Exists:
			return resolve(fact.Citation{Path: parsed.Path, Anchor: fact.Anchor{Kind: fact.AnchorExists}})
		case err == nil:
			target := fact.Anchor{Kind: fact.AnchorFragment, Target: parsed.Fragment()}
			return resolve(fact.Citation{Path: parsed.Path, Anchor: target})
		case !errors.Is(err, anchor.NotAnchor):
			return fact.Citation{}, errcode.Errorf(errcode.InvalidArgument, "%w", err).WithHint(specHint)
		case !hasRange:
			return resolve(fact.Citation{Path: spec})
		}
	}

	from, to, ok := parseLineRange(suffix)
	if !ok {
		err := errcode.Errorf(errcode.InvalidArgument, "cannot cite %s: %s is not a range of lines", spec, suffix)
		return fact.Citation{}, err.WithHint("write PATH, PATH:LINE or PATH:FROM-TO; the first line is 1")
	}
	return resolve(fact.Citation{Path: rangePath, From: from, To: to})
}

// parseAnchor splits spec at the first "#" that follows the name of a file, or else at the first "#".
func parseAnchor(spec string, isFile func(string) bool) (anchor.Anchor, error) {
	const maxSeparators = 8

	offset := 0
	for range maxSeparators {
		index := strings.IndexByte(spec[offset:], '#')
		if index < 0 {
			break
		}
		offset += index + 1
		if isFile(spec[:offset-1]) {
			return anchor.ParseFragment(spec[:offset-1], spec[offset:])
		}
	}
	return anchor.Parse(spec)
}
