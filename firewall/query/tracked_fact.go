package query

import (
	"encoding/base64"
	"fmt"
	"strings"

	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// A TrackedFact locates a fact that a reader has received. It contains no value.
type TrackedFact struct {
	ID         primitive.Hash
	Stream     primitive.Stream
	ValueHash  primitive.Hash
	Authority  primitive.Level
	CitedPaths []string
}

// NewTrackedFact returns the location of described.
func NewTrackedFact(described *result.Fact) TrackedFact {
	tracked := TrackedFact{
		ID:        described.FactID,
		Stream:    described.Name().Stream(),
		ValueHash: described.Value.Hash(),
		Authority: described.Authority,
	}
	for _, cited := range described.Citations {
		tracked.CitedPaths = append(tracked.CitedPaths, cited.Path)
	}
	return tracked
}

// trackedFactSeparator precedes each cited path. It occurs in no valid UTF-8.
const trackedFactSeparator = "\xff"

// MarshalText encodes the fact as one base64 string. Every hook decodes all facts of its agent session, and JSON
// objects would take most of its running time.
func (t TrackedFact) MarshalText() ([]byte, error) {
	data := append(append(t.ID[:], t.ValueHash[:]...), byte(t.Authority))
	data = append(data, t.Stream...)
	for _, path := range t.CitedPaths {
		data = append(data, trackedFactSeparator+path...)
	}
	return base64.RawStdEncoding.AppendEncode(nil, data), nil
}

// UnmarshalText decodes the result of [TrackedFact.MarshalText].
func (t *TrackedFact) UnmarshalText(text []byte) error {
	const hashSize = len(primitive.Hash{})

	data, err := base64.RawStdEncoding.AppendDecode(nil, text)
	if err != nil {
		return fmt.Errorf("decode a tracked fact: %w", err)
	}
	if len(data) <= 2*hashSize {
		return fmt.Errorf("decode a tracked fact: %d bytes are too few", len(data))
	}

	names := strings.Split(string(data[2*hashSize+1:]), trackedFactSeparator)
	*t = TrackedFact{
		ID:         primitive.Hash(data),
		ValueHash:  primitive.Hash(data[hashSize:]),
		Authority:  primitive.Level(data[2*hashSize]),
		Stream:     primitive.Stream(names[0]),
		CitedPaths: names[1:],
	}
	return nil
}
