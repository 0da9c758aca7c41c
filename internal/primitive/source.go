package primitive

import (
	"strings"
)

// The sources that are registered in a new log.
const (
	SourceHuman = "source:human"
	SourceCI    = "source:ci"
	SourceAgent = "source:agent"
)

const sourcePrefix = "source:"

// ParseSource returns the stored form of "human" or "source:human", in any letter case.
func ParseSource(s string) (string, error) {
	source := sourcePrefix + SourceName(FoldName(s))
	return source, CheckSource(source)
}

// SourceName returns "human" for "source:human".
func SourceName(source string) string { return strings.TrimPrefix(source, sourcePrefix) }

// CheckSource checks that source is in its stored form: source:NAME in lower case.
func CheckSource(source string) error {
	if err := checkASCII("source", source, "._-:"); err != nil {
		return err
	}

	name, hasPrefix := strings.CutPrefix(source, sourcePrefix)
	if !hasPrefix || name == "" || source != FoldName(source) {
		return invalidArgumentf("a source is source:NAME in lower case, for example %s", SourceHuman)
	}
	return nil
}
