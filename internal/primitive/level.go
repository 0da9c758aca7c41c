package primitive

import (
	"slices"
	"strings"
)

// A Level is an authority level. The zero Level means unset.
type Level uint8

// The levels, in ascending order.
const (
	Low Level = iota + 1
	Medium
	High
	Canonical
)

var levelNames = []string{"", "low", "medium", "high", "canonical"}

// ParseLevel parses a level's name in any letter case.
func ParseLevel(s string) (Level, error) {
	var l Level
	if l.UnmarshalText([]byte(strings.ToLower(strings.TrimSpace(s)))) != nil {
		return 0, invalidArgumentf("unknown authority %q: use low, medium, high or canonical", s)
	}
	return l, nil
}

func (l Level) String() string { return levelNames[l] }

// MarshalText returns the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText parses a level in its stored form, which is lower case.
func (l *Level) UnmarshalText(text []byte) error {
	index := slices.Index(levelNames, string(text))
	if index <= 0 {
		return invalidArgumentf("unknown authority %q", text)
	}
	*l = Level(index)
	return nil
}
