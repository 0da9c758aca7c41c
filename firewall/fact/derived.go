package fact

import (
	"dent8/identity"
	"dent8/internal/primitive"
)

// A StreamValue identifies a value in a stream. Unlike a fact ID, it is the same in every log.
type StreamValue struct {
	Stream primitive.Stream
	Hash   primitive.Hash
}

// StreamValue returns the stream and the value hash of the event.
func (e *Event) StreamValue() StreamValue {
	return StreamValue{Stream: e.Stream(), Hash: e.Value.Hash()}
}

// OriginalSigner returns the fingerprint of the key that first signed the event, in this log or a predecessor.
func (e *Event) OriginalSigner() string {
	if e.Author != "" {
		return e.Author
	}
	return e.Signer
}

// OriginID returns an ID that the event keeps when it is migrated to another log. It covers the event's random nonce,
// so it reveals nothing about the value to someone who does not have the event.
func (e *Event) OriginID() primitive.Hash {
	return primitive.Sum("dent8 origin", e.OriginalSigner(), e.Nonce, string(e.Stream()), e.Value.Hash().String())
}

// Authorization returns the fields of the event that [identity.Trust.CheckAuthorization] evaluates.
func (e *Event) Authorization() identity.Authorization {
	return identity.Authorization{
		Signer:    e.Signer,
		Author:    e.Author,
		Grant:     e.Grant,
		Source:    e.Source,
		Authority: e.Authority,
		Subject:   e.Subject,
	}
}

// ToExpiration returns an event that closes the same facts as e and contains none of its text but the stream name.
func (e *Event) ToExpiration() *Event {
	return &Event{
		Signer:    e.Signer,
		Op:        Expire,
		Nonce:     e.Nonce,
		At:        e.At,
		Source:    e.Source,
		Authority: e.Authority,
		Name:      e.Name,
		Author:    e.Author,
		Closes:    e.Closes,
	}
}
