// Package signing selects the key that signs a write or a trust change, and creates the user's keys.
//
// An agent runs as the same user as its person, so no key above low is selected unless it was requested, and none at
// all if the environment shows an agent (agent.go). A request for more authority is rejected, never lowered.
package signing

import (
	"slices"
	"sync"

	"dent8/firewall/internal/store"
	"dent8/firewall/signing/keyring"
	"dent8/firewall/workspace"
	"dent8/identity"
	"dent8/identity/key"
)

// A Signer has a private key, which may be in another process.
type Signer interface {
	Public() *key.Public
	// Unlock performs any step that needs the user, such as asking for a passphrase. It is called outside all locks.
	Unlock() error
	Sign(payload []byte) (string, error)
}

// agentKey marks a signer as the clone's agent key.
type agentKey struct{ Signer }

// MarkAsAgentKey returns signer marked as the clone's agent key, so that results report it as such.
func MarkAsAgentKey(signer Signer) Signer { return agentKey{Signer: signer} }

// IsAgentKey reports whether signer is the clone's agent key.
func IsAgentKey(signer Signer) bool {
	_, ok := signer.(agentKey)
	return ok
}

// Options configure a [Selector].
type Options struct {
	// As names the identity that signs: "human" or "source:human".
	As string
	// Signer, if set, signs every fact instead of any key file.
	Signer Signer
	// Passphrase asks for the passphrase of an existing key, and NewPassphrase for that of new keys. Nil means that
	// nobody can be asked.
	Passphrase    func(prompt string) ([]byte, error)
	NewPassphrase func() ([]byte, error)
}

// A Selector finds the keys that the user of one workspace can sign with.
type Selector struct {
	Keyring keyring.Keyring

	ws      *workspace.Workspace
	store   *store.Store
	options Options
	// issuerKeys caches the loaded issuer keys, so that each is unlocked once.
	issuerKeys sync.Map
}

// NewSelector returns a selector. It performs no I/O.
func NewSelector(ws *workspace.Workspace, logStore *store.Store, options Options) *Selector {
	selector := &Selector{
		Keyring: keyring.Keyring{
			Repo:       ws.Repo,
			Env:        ws.Env,
			Passphrase: options.Passphrase,
			Git:        &gitSettings{repo: ws.Repo},
		},
		ws:      ws,
		store:   logStore,
		options: options,
	}
	if options.NewPassphrase != nil {
		selector.Keyring.NewPassphrase = sync.OnceValues(options.NewPassphrase)
	}
	return selector
}

// ForWorkspace returns a selector with the same options for another work tree.
func (s *Selector) ForWorkspace(ws *workspace.Workspace, logStore *store.Store) *Selector {
	return NewSelector(ws, logStore, s.options)
}

// RequestedIdentity returns [Options.As].
func (s *Selector) RequestedIdentity() string { return s.options.As }

// FilterBySource returns the grants or requests for source, or all of them if source is empty.
func FilterBySource(events []*identity.Event, source string) []*identity.Event {
	isOtherSource := func(event *identity.Event) bool { return source != "" && event.Source != source }
	return slices.DeleteFunc(slices.Clone(events), isOtherSource)
}

// FindGrantedKey returns the first of paths whose key has a valid grant for source, or "". An empty source matches any.
func FindGrantedKey(trust *identity.Trust, paths []string, source string) string {
	for _, keyPath := range paths {
		public, err := key.ReadPublic(keyPath)
		if err == nil && len(FilterBySource(trust.Grants(public.Fingerprint()), source)) > 0 {
			return keyPath
		}
	}
	return ""
}
