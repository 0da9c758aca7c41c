package fact

import (
	"io/fs"
	"strconv"
	"strings"

	"dent8/internal/primitive"
)

const maxPathBytes = 4096

// A Citation identifies the file or line range that supports a fact. It stores a
// hash of the content and never the content.
type Citation struct {
	// Path is relative to the root of the work tree, with forward slashes.
	Path string `json:"path"`
	// From and To are the first and last line, from 1. Both are 0 for a whole file.
	From int `json:"from,omitzero"`
	To   int `json:"to,omitzero"`
	// Size and Hash are of the cited content, with line endings normalized.
	Size int            `json:"size"`
	Hash primitive.Hash `json:"hash"`
	// Rev is the commit that was checked out, if any. It is used to detect renames.
	Rev string `json:"rev,omitempty"`
	// Anchor is stored in an evidence item; see [Claim.PackAnchors]. With [AnchorFragment], the fields above describe
	// the lines that it selected. A citation for which [Citation.IsPathOnly] is true has only Path and Rev.
	Anchor Anchor `json:"-"`
}

// String returns the citation in the syntax of --cite.
func (c Citation) String() string {
	if c.IsPathOnly() {
		return "exists:" + c.Path
	}
	if c.Anchor.Kind == AnchorFragment {
		return c.Path + "#" + c.Anchor.Target
	}

	s := c.Path
	if c.From != 0 {
		s += ":" + strconv.Itoa(c.From)
	}
	if c.To != c.From {
		s += "-" + strconv.Itoa(c.To)
	}
	return s
}

// HasSameContent reports whether two citations are equal in all fields except Rev. Equal lines need not both
// have a fingerprint.
func (c Citation) HasSameContent(other Citation) bool {
	c.Rev = other.Rev
	if c.Anchor.Kind == AnchorLines {
		c.Anchor.Fingerprint = other.Anchor.Fingerprint
	}
	return c == other
}

// Validate checks the citation's form. A valid path may still traverse a symbolic link, so the code that opens it must
// check for that.
func (c Citation) Validate() error {
	if err := primitive.CheckText("a cited path", c.Path, maxPathBytes); err != nil {
		return err
	}
	if !fs.ValidPath(c.Path) || c.Path == "." || strings.ContainsRune(c.Path, 0) {
		return invalidArgumentf("a cited path must be a plain path inside the work tree")
	}

	const maxLineOrSize = 1 << 30
	isWholeFile := c.From == 0 && c.To == 0
	isLineRange := 1 <= c.From && c.From <= c.To && c.To <= maxLineOrSize
	isValidSize := 0 <= c.Size && c.Size <= maxLineOrSize
	if (!isWholeFile && !isLineRange) || !isValidSize {
		return invalidArgumentf("a citation's lines (%d to %d) or size (%d) are out of range", c.From, c.To, c.Size)
	}

	if c.Rev != "" && !primitive.IsCommitID(c.Rev) {
		return invalidArgumentf("a citation's rev is not a commit id")
	}
	return c.Anchor.validate()
}
