package anchor

import (
	"fmt"
	"slices"
	"strings"
)

// Code classifies an [Error]. It is a valid target for [errors.Is].
type Code string

// The error codes.
const (
	NotAnchor     Code = "not an anchor"
	InvalidAnchor Code = "invalid anchor"
	InvalidRange  Code = "invalid line range"
	NotFound      Code = "not found"
	Ambiguous     Code = "ambiguous name"
	Unsupported   Code = "unsupported file type"
	InvalidSyntax Code = "invalid syntax"
	LimitExceeded Code = "limit exceeded"
)

func (c Code) Error() string { return string(c) }

const maxCandidates = 10

// Error is the type of every error that this package returns.
type Error struct {
	Code    Code
	Message string
	// Candidates lists up to 10 valid anchor targets for [NotFound] and [Ambiguous], most similar first.
	Candidates []string
}

func (e *Error) Error() string {
	if len(e.Candidates) == 0 {
		return e.Message
	}
	return fmt.Sprintf("%s; candidates: %q", e.Message, e.Candidates)
}

// Unwrap returns e.Code.
func (e *Error) Unwrap() error { return e.Code }

func newError(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// withCandidates sets e.Candidates to the distinct names that are most similar to target.
func (e *Error) withCandidates(target string, names []string) *Error {
	target = strings.ToLower(target)
	bigrams := map[string]bool{}
	for index := range len(target) - 1 {
		bigrams[target[index:index+2]] = true
	}

	scores := map[string]int{}
	var distinct []string
	for _, name := range names {
		if _, isDuplicate := scores[name]; isDuplicate {
			continue
		}
		lower := strings.ToLower(name)
		sharedCount := 0
		for index := range len(lower) - 1 {
			if bigrams[lower[index:index+2]] {
				sharedCount++
			}
		}
		scores[name] = 1000 * sharedCount / (len(lower) + len(target) + 1)
		distinct = append(distinct, name)
	}

	for len(distinct) > 0 && len(e.Candidates) < maxCandidates {
		best := slices.MaxFunc(distinct, func(a, b string) int { return scores[a] - scores[b] })
		e.Candidates = append(e.Candidates, best)
		distinct = slices.DeleteFunc(distinct, func(name string) bool { return name == best })
	}
	return e
}
