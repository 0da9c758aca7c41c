package identity

import (
	"slices"

	"dent8/internal/primitive"
)

var notePredicates = []string{"note", "convention", "gotcha", "decision"}

// DefaultSources returns the registry that a new log starts with: human > CI > agent.
func DefaultSources() []Statement {
	return []Statement{
		{Op: SetSource, Source: primitive.SourceHuman, Ceiling: primitive.High},
		{Op: SetSource, Source: primitive.SourceCI, Ceiling: primitive.Medium},
		{Op: SetSource, Source: primitive.SourceAgent, Ceiling: primitive.Low},
	}
}

// DefaultPredicates returns the predicate policy that a new log starts with.
func DefaultPredicates() []Statement {
	const hour = 3600000
	newEntry := func(kind, predicate string, policy primitive.Policy) Statement {
		return Statement{Op: SetPredicate, Kind: kind, Predicate: predicate, Policy: policy}
	}
	uniqueMedium := primitive.Policy{Floor: primitive.Medium, Values: primitive.Unique}
	manyLow := primitive.Policy{Floor: primitive.Low, Values: primitive.Many}

	entries := []Statement{
		newEntry("repo", "database", primitive.Policy{Floor: primitive.High, Values: primitive.Unique}),
		newEntry("repo", "test_command", uniqueMedium),
		newEntry("dependency", "version", uniqueMedium),
		newEntry("user", "preference", uniqueMedium),
		newEntry("branch", "status", primitive.Policy{Floor: primitive.Low, Values: primitive.Unique, TTL: hour}),
	}
	for _, predicate := range notePredicates {
		entries = append(entries, newEntry(AnyKind, predicate, manyLow))
	}
	return entries
}

// IsNotePredicate reports whether the default policy gives predicate many values.
func IsNotePredicate(predicate string) bool { return slices.Contains(notePredicates, predicate) }
