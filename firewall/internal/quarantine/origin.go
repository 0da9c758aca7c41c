package quarantine

import (
	"crypto/rand"
	"strconv"

	"dent8/firewall/fact"
	"dent8/firewall/state"
	"dent8/internal/primitive"
)

// originTagDigits is the length of an origin tag in hex digits.
const originTagDigits = 24

// An OriginKey is the secret with which a clone tags the events that its own write path has scanned. The tag is stored
// in the event's seal field, so recognizing local writes needs no list that grows with them.
type OriginKey string

// ReadOriginKey returns the clone's key, which is empty if the clone has not written yet.
func ReadOriginKey(dir state.Dir) (OriginKey, error) {
	secret, err := dir.Read(state.Seal)
	return OriginKey(secret), err
}

// EnsureOriginKey returns the clone's key, and creates it on first use. The caller must have the exclusive log lock.
func EnsureOriginKey(dir state.Dir) (OriginKey, error) {
	originKey, err := ReadOriginKey(dir)
	if err != nil || originKey != "" {
		return originKey, err
	}

	secret := rand.Text()
	return OriginKey(secret), dir.Write(state.Seal, secret)
}

// ComputeTag returns the origin tag of event. It covers the number of marks, which the event ID does not, so that
// signing the event again cannot remove them.
func (k OriginKey) ComputeTag(event *fact.Event) string {
	sum := primitive.Sum("dent8 seal", string(k), string(event.ID[:]), strconv.Itoa(len(event.Marks)))
	return sum.String()[:originTagDigits]
}

// IsLocal reports whether this clone's write path created event.
func (k OriginKey) IsLocal(event *fact.Event) bool {
	return k != "" && event.Seal == k.ComputeTag(event)
}
