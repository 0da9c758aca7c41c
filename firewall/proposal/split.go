package proposal

import (
	"encoding/json/jsontext"
	"strings"
)

// SplitLine returns the proposals of one line, for [Decode]. A line
// has several when a writer omits the line ending, or separates objects with a
// comma or an uninterpreted \n. Text that is not a complete object is returned
// as the last element, so that it is reported and not lost.
func SplitLine(line string) []string {
	var proposals []string
	var decoder jsontext.Decoder
	for strings.HasPrefix(line, "{") {
		// Decode reports duplicate names and invalid UTF-8 for the object that has them.
		decoder.Reset(strings.NewReader(line), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if _, err := decoder.ReadValue(); err != nil {
			break
		}

		end := decoder.InputOffset()
		proposals = append(proposals, line[:end])
		line = strings.TrimLeft(line[end:], ", \t\r\ufeff")
		line = strings.TrimSpace(strings.TrimPrefix(line, `\n`))
	}

	if line != "" || len(proposals) == 0 {
		proposals = append(proposals, line)
	}
	return proposals
}
