package pack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dent8/internal/primitive"
)

const (
	// maxTrailerBytes is reserved for the trailer, of which the list of path scopes takes at most maxScopeListBytes.
	maxTrailerBytes   = 400
	maxScopeListBytes = 150
	maxListedScopes   = 20
)

// Omitted counts the values that a pack omits, by reason.
type Omitted struct {
	Stale       int `json:"stale"`
	NotYetValid int `json:"not_yet_valid"`
	Budget      int `json:"budget"`
	Quarantined int `json:"held"`
	// Drifted and NotOnBranch count only facts of low authority.
	Drifted     int `json:"drifted"`
	NotOnBranch int `json:"not_on_this_branch"`
	OutOfScope  int `json:"out_of_scope"`
	// Scopes are the first globs of the values that are out of scope: highest authority first, then the most frequent.
	Scopes []ScopeCount `json:"scopes"`
}

// A ScopeCount is the number of omitted values with one glob.
type ScopeCount struct {
	Glob  string `json:"glob"`
	Count int    `json:"count"`

	highestAuthority primitive.Level
}

// A ScopeCounter counts values by glob.
type ScopeCounter map[string]ScopeCount

// Add counts one value with the given path scope.
func (c ScopeCounter) Add(globs []string, authority primitive.Level) {
	for _, glob := range globs {
		previous := c[glob]
		highest := max(previous.highestAuthority, authority)
		c[glob] = ScopeCount{Glob: glob, Count: previous.Count + 1, highestAuthority: highest}
	}
}

// ListScopes returns the value of [Omitted.Scopes].
func (c ScopeCounter) ListScopes() []ScopeCount {
	scopes := slices.SortedFunc(maps.Values(c), func(a, b ScopeCount) int {
		return cmp.Or(
			cmp.Compare(b.highestAuthority, a.highestAuthority),
			cmp.Compare(b.Count, a.Count),
			strings.Compare(a.Glob, b.Glob),
		)
	})
	return scopes[:min(len(scopes), maxListedScopes)]
}

// HasCounts reports whether any value is omitted.
func (o Omitted) HasCounts() bool { return o.FormatTrailer() != "" }

// FormatTrailer returns the line that reports the counts, or "" if nothing is omitted.
func (o Omitted) FormatTrailer() string {
	var parts []string
	addCount := func(count int, reason string) {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", reason))
		}
	}

	addCount(o.OutOfScope, "for other paths"+o.formatScopes())
	addCount(o.Stale, "stale")
	addCount(o.NotYetValid, "not yet valid")
	addCount(o.Budget, "over the budget")
	addCount(o.Quarantined, "held")
	addCount(o.Drifted, Drifted)
	addCount(o.NotOnBranch, NotOnBranch)
	if len(parts) == 0 {
		return ""
	}
	return "\nOmitted: " + strings.Join(parts, ", ") + ". Find facts with `dent8 search WORDS` or `--path FILE`.\n"
}

func (o Omitted) formatScopes() string {
	var entries []string
	size := 0
	for _, scope := range o.Scopes {
		entry := fmt.Sprintf("%s: %d", EscapeInline(scope.Glob), scope.Count)
		size += len(entry) + len(", ")
		if size > maxScopeListBytes {
			entries = append(entries, "…")
			break
		}
		entries = append(entries, entry)
	}

	if len(entries) == 0 {
		return ""
	}
	return " (" + strings.Join(entries, ", ") + ")"
}
