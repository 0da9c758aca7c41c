package fsutil

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewTextReader returns a reader that converts UTF-8, or UTF-16 with a byte order mark, to UTF-8 without a byte order
// mark. Invalid UTF-8 is preserved, so that a parser can report its position.
func NewTextReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
