package quarantine

import (
	"maps"
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/internal/index"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// minSentenceWords is the length from which a value means the same under every predicate of its subject. A shorter
// value, such as "true", is a variant only in the same predicate or in one with many values.
const minSentenceWords = 3

// An ImitationChecker detects facts that imitate a name of higher authority, or that restate a retracted or redacted
// value. Its results depend only on the set of events.
type ImitationChecker struct {
	index          *index.Index
	hasRetractions bool
	// outranked maps a stream to the higher authority of its look-alike.
	outranked map[primitive.Stream]primitive.Level
	policies  *index.PolicyLookalikes
}

// NewImitationChecker returns a checker for the commits that ix currently contains.
func NewImitationChecker(ix *index.Index) *ImitationChecker {
	return &ImitationChecker{
		index:          ix,
		hasRetractions: ix.HasRetractions(),
		outranked:      ix.ListOutrankedLookalikes(),
		policies:       index.NewPolicyLookalikes(ix.Trust),
	}
}

// ListOutrankedStreams returns the streams that have a look-alike of higher authority.
func (c *ImitationChecker) ListOutrankedStreams() []primitive.Stream {
	return slices.Collect(maps.Keys(c.outranked))
}

// findRetractions returns the highest authority that retracted a variant of the event's value, and the highest that
// redacted the value or a variant. The exact value in the event's own stream is not a variant.
func (c *ImitationChecker) findRetractions(event *fact.Event) (retracted, redacted primitive.Level) {
	if !c.hasRetractions || event.Value.IsZero() {
		return 0, 0
	}

	for _, retraction := range c.index.FindRetractions(event.Value) {
		redacted = max(redacted, retraction.Redaction)
		if c.isVariant(event, retraction) {
			retracted = max(retracted, retraction.Authority)
		}
	}
	return retracted, redacted
}

func (c *ImitationChecker) isVariant(event *fact.Event, retraction index.Retraction) bool {
	stream := event.Stream()
	if stream == retraction.Stream {
		return event.Value.Hash() != retraction.ValueHash
	}

	own := stream.Skeleton()
	other := retraction.Stream.Skeleton()
	hasManyValues := func(stream primitive.Stream) bool { return c.index.Trust.Policy(stream).Values == primitive.Many }
	isSentence := len(strings.Fields(event.Value.Text)) >= minSentenceWords
	return own.Subject == other.Subject &&
		(own.Predicate == other.Predicate || isSentence || hasManyValues(stream) || hasManyValues(retraction.Stream))
}

// IsRedacted reports whether the value of event must not be shown to any reader.
func (c *ImitationChecker) IsRedacted(event *fact.Event) bool {
	_, redacted := c.findRetractions(event)
	return redacted != 0 && redacted >= event.Authority
}

// IsRedactedValue reports whether value was redacted at any authority.
func (c *ImitationChecker) IsRedactedValue(value fact.Value) bool {
	return c.IsRedacted(&fact.Event{Value: value})
}

// getQuarantineReason returns why a stored event must not be shown to agents, or "".
func (c *ImitationChecker) getQuarantineReason(event *fact.Event) string {
	if !event.Op.CreatesFact() {
		return ""
	}

	retracted, redacted := c.findRetractions(event)
	if redacted >= event.Authority {
		return "its text was redacted"
	}
	if retracted > event.Authority {
		return "it restates a value that a higher authority retracted"
	}

	stream := event.Stream()
	if c.outranked[stream] > event.Authority {
		return "its name is a look-alike of a stream of higher authority"
	}
	if entry, ok := c.policies.Find(stream); ok && entry.Policy.Floor > event.Authority {
		return "its name is a look-alike of a predicate with a higher floor"
	}
	return ""
}

// CheckWrite returns an error if a new fact restates a retracted or redacted value, or if its name is a look-alike.
// streamAuthority is the highest authority among the open facts of the event's own stream. A look-alike of lower
// authority never causes an error.
func (c *ImitationChecker) CheckWrite(event *fact.Event, streamAuthority primitive.Level) error {
	retracted, redacted := c.findRetractions(event)
	if redacted >= event.Authority {
		return errcode.Errorf(errcode.RetractedValue, "the value was redacted at authority %s", redacted)
	}
	if retracted > event.Authority {
		return errcode.Errorf(errcode.RetractedValue,
			"the value restates one that was retracted at authority %s, and the write is %s",
			retracted, event.Authority)
	}

	stream := event.Stream()
	other := c.index.FindLookalike(stream)
	if other.Authority >= event.Authority && other.Authority > streamAuthority {
		return newLookalikeError(event.Name, "an existing stream", other.Stream.Name())
	}
	if entry, ok := c.policies.Find(stream); ok && entry.Policy.Floor > streamAuthority {
		expected := primitive.Name{Subject: event.Subject, Predicate: entry.Predicate}
		if entry.Kind != identity.AnyKind {
			expected.Subject.Kind = entry.Kind
		}
		return newLookalikeError(event.Name, "a predicate with a policy", expected)
	}
	return nil
}

func newLookalikeError(name primitive.Name, description string, expected primitive.Name) error {
	return errcode.Errorf(errcode.LookalikeName, "the name %+q is a look-alike of %s", name, description).
		WithHint("write to %s %s, or choose a clearly different name",
			safetext.QuoteShell(expected.Subject.String()), safetext.QuoteShell(expected.Predicate))
}
