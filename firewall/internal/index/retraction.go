package index

import (
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// A Retraction is a barred value of a stream.
type Retraction struct {
	Stream    primitive.Stream
	ValueHash primitive.Hash
	// Authority is the highest authority that barred the value.
	Authority primitive.Level
	// Redaction is the highest authority that redacted the value, or 0.
	Redaction primitive.Level
}

// stageRetractions makes the values of stream that were retracted above low findable by [Index.FindRetractions].
// redactions maps the value hashes that new events redact to the authority of those events.
// It adds the hash under which each is found to lookupHashes.
func (ix *Index) stageRetractions(
	stream *belief.Stream, redactions map[primitive.Hash]primitive.Level, lookupHashes map[primitive.Hash]bool,
) {
	type hashPair struct{ lookup, barred primitive.Hash }
	pairs := map[hashPair]bool{}
	for valueHash, authority := range stream.Bars {
		if authority > primitive.Low {
			pairs[hashPair{lookup: valueHash, barred: valueHash}] = true
		}
	}
	isRetraction := func(c belief.Closure) bool { return c.Op == fact.Retract && c.Authority > primitive.Low }
	for _, f := range stream.ClosedFacts {
		if f.IsKnown() && slices.ContainsFunc(f.Closures, isRetraction) {
			pairs[hashPair{lookup: f.Value.Normalized().Hash(), barred: f.ValueHash}] = true
		}
	}

	for pair := range pairs {
		lookupHashes[pair.lookup] = true
		key := getStreamPrefix(retractionTable+string(pair.lookup[:])+string(pair.barred[:]), stream.Key)
		ix.tables.put(key, encode(&Retraction{Stream: stream.Key, ValueHash: pair.barred}, (*codec).codeRetraction))
	}
	for valueHash, authority := range redactions {
		if authority > ix.getLevel(redactionTable, stream.Key, valueHash) {
			key := getStreamPrefix(redactionTable, stream.Key) + string(valueHash[:])
			ix.tables.put(key, encode(&authority, codeNumber))
		}
	}
}

// getLevel returns the authority that barTable or redactionTable stores for a value of stream, or 0.
func (ix *Index) getLevel(table string, stream primitive.Stream, valueHash primitive.Hash) primitive.Level {
	data := ix.tables.get(getStreamPrefix(table, stream) + string(valueHash[:]))
	return *decode(data, new(primitive.Level), codeNumber)
}

// HasRetractions reports whether any value was retracted above low.
func (ix *Index) HasRetractions() bool { return ix.tables.get(retractionTable) != "" }

// FindRetractions returns the retractions above low, in all streams, of value and of every value with the same
// normalized form.
func (ix *Index) FindRetractions(value fact.Value) []Retraction {
	var retractions []Retraction
	for _, lookup := range slices.Compact([]primitive.Hash{value.Hash(), value.Normalized().Hash()}) {
		for r := range ix.tables.scanPrefix(retractionTable + string(lookup[:])) {
			retraction := decode(r.value, &Retraction{}, (*codec).codeRetraction)
			retraction.Authority = ix.getLevel(barTable, retraction.Stream, retraction.ValueHash)
			retraction.Redaction = ix.getLevel(redactionTable, retraction.Stream, retraction.ValueHash)
			retractions = append(retractions, *retraction)
		}
	}
	return retractions
}
