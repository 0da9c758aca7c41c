package proposal

import (
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// A Resubmission is a request with the value that it acts on. Target is zero if the request needs none.
type Resubmission struct {
	Request Request
	Target  fact.StreamValue
}

// A StreamLoader returns the fold of a stream in the log that an event belongs to.
type StreamLoader func(primitive.Stream) *belief.Stream

// BuildResubmissions returns the requests that repeat event in any log. Each selects its target by value, so it acts
// on the same value as event did or fails with [errcode.NotFound]. closedValues are the hashes of the values to close.
// A request has one target, so each further value needs a request of its own.
func BuildResubmissions(event *fact.Event, closedValues []primitive.Hash, loadStream StreamLoader) []Resubmission {
	request := FromEvent(event)
	stream := event.Stream()
	var requests []Resubmission

	switch event.Op {
	case fact.Retract:
		requests = targetValues(request, stream, event.Bars...)
		closedValues = excludeHashes(closedValues, event.Bars...)

	case fact.Expire:
		return targetValues(request, stream, closedValues...)

	case fact.Derive, fact.Contradict, fact.Reinforce:
		if event.Basis != nil {
			stream = event.Basis.Stream()
		}
		if values := loadStream(stream).ListValueHashes(event.Facts); len(values) > 0 {
			requests = targetValues(request, stream, values[0])
		} else if event.Op.CreatesFact() {
			requests = []Resubmission{{Request: request.ToAssertion()}}
		}
		closedValues = excludeHashes(closedValues, event.Value.Hash())

	case fact.Assert, fact.Supersede:
		replacedValues := excludeHashes(closedValues, event.Value.Hash())
		if event.Op == fact.Supersede && len(replacedValues) == 0 {
			replacedValues = closedValues
		}
		if len(replacedValues) == 0 {
			return []Resubmission{{Request: request.ToAssertion()}}
		}
		request.Op = string(fact.Supersede)
		requests = targetValues(request, stream, replacedValues[0])
		closedValues = replacedValues[1:]
	}
	return append(requests, BuildExpirations(event, closedValues)...)
}

// BuildExpirations returns one request for each value, which expires it with the source and authority of event.
func BuildExpirations(event *fact.Event, values []primitive.Hash) []Resubmission {
	return targetValues(FromEvent(event.ToExpiration()), event.Stream(), values...)
}

// targetValues returns a copy of request for each of the value hashes.
func targetValues(request Request, stream primitive.Stream, hashes ...primitive.Hash) []Resubmission {
	var requests []Resubmission
	for _, hash := range hashes {
		request.Fact = belief.ValueSelectorPrefix + hash.String()
		requests = append(requests, Resubmission{
			Request: request,
			Target:  fact.StreamValue{Stream: stream, Hash: hash},
		})
	}
	return requests
}

func excludeHashes(hashes []primitive.Hash, excluded ...primitive.Hash) []primitive.Hash {
	isExcluded := func(hash primitive.Hash) bool { return slices.Contains(excluded, hash) }
	return slices.DeleteFunc(slices.Clone(hashes), isExcluded)
}
