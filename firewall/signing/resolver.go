package signing

import (
	"fmt"
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/signing/keyring"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Selection is a key that was selected for writing.
type Selection struct {
	Signer Signer
	// Source is the source that the key writes as unless a request names another.
	Source string
	// Path is the key's file, if it has one.
	Path string
	// Grants are the key's valid grants.
	Grants []*identity.Event
}

// Fingerprint returns the fingerprint of the selected key.
func (s Selection) Fingerprint() string { return s.Signer.Public().Fingerprint() }

// An Override changes key selection for one batch.
type Override struct {
	Origin workspace.Origin
	// Signer and As, if set, replace those of the selector's options.
	Signer Signer
	As     string
}

// A Resolver selects keys against one trust state. It loads each key once.
type Resolver struct {
	selector *Selector
	ws       *workspace.Workspace
	trust    *identity.Trust
	caller   workspace.Caller
	signer   Signer
	as       string
	// cache maps a requested source to the outcome of its selection.
	cache map[string]cachedSelection
}

type cachedSelection struct {
	selection Selection
	err       error
}

// NewResolver returns a resolver for trust.
func (s *Selector) NewResolver(trust *identity.Trust, override Override) *Resolver {
	r := &Resolver{
		selector: s,
		ws:       s.ws,
		trust:    trust,
		caller:   s.ws.ResolveCaller(override.Origin),
		signer:   s.options.Signer,
		as:       s.options.As,
		cache:    map[string]cachedSelection{},
	}
	if override.Signer != nil {
		r.signer = override.Signer
	}
	if override.As != "" {
		r.as = override.As
	}
	return r
}

// Authorize selects the key for event, sets the event's signer, grant and any missing source and authority, and checks
// that the key may write it. If a key was selected, it is returned even with an error.
func (r *Resolver) Authorize(event *fact.Event) (Signer, error) {
	selection, err := r.Select(event.Source)
	if err != nil {
		return nil, err
	}

	event.Signer = selection.Fingerprint()
	if event.Source == "" {
		event.Source = selection.Source
	}

	defaultAuthority := primitive.Low
	if grants := FilterBySource(selection.Grants, event.Source); len(grants) > 0 {
		coversSubject := func(grant *identity.Event) bool { return grant.Covers(event.Subject) }
		grant := grants[max(0, slices.IndexFunc(grants, coversSubject))]
		event.Grant = grant.ID
		defaultAuthority = max(r.trust.GetEffectiveCeiling(grant), primitive.Low)
	}
	if event.Authority == 0 {
		event.Authority = defaultAuthority
	}

	if denied, ok := selection.Signer.(deniedSigner); ok {
		return denied, denied.err
	}
	return selection.Signer, r.trust.CheckAuthorization(event.Authorization(), identity.NextPosition)
}

// Select returns the key that writes as source, or the default key if source is empty.
func (r *Resolver) Select(source string) (Selection, error) {
	if cached, ok := r.cache[source]; ok {
		return cached.selection, cached.err
	}

	selection, err := r.selectUncached(source)
	// A key is unlocked once, whichever sources it is selected for.
	for _, other := range r.cache {
		if err == nil && other.err == nil && selection.Fingerprint() == other.selection.Fingerprint() {
			selection.Signer = other.selection.Signer
		}
	}
	r.cache[source] = cachedSelection{selection: selection, err: err}
	return selection, err
}

func (r *Resolver) selectUncached(source string) (Selection, error) {
	if r.signer != nil {
		return r.selectGivenSigner()
	}

	var selection Selection
	var err error
	switch {
	case r.as != "":
		selection, err = r.SelectNamed(r.as)
	case r.selector.HasLoadedIdentity():
		selection, err = r.SelectLoadedIdentity()
	case r.caller == workspace.Person:
		selection, err = r.selectOwnKey(source)
	}

	isUnselected := selection.Signer == nil && err == nil
	needsAgentKey := source == primitive.SourceAgent && len(FilterBySource(selection.Grants, source)) == 0
	if isUnselected || needsAgentKey {
		return r.selectAgentKey()
	}
	return r.restrictForAgent(selection, err)
}

func (r *Resolver) selectGivenSigner() (Selection, error) {
	if denied, ok := r.signer.(deniedSigner); ok {
		return Selection{}, denied.err
	}
	if r.as == "" {
		return r.newSelection(r.signer, "", ""), nil
	}
	source, err := primitive.ParseSource(r.as)
	if err != nil {
		return Selection{}, err
	}
	return r.newSelection(r.signer, source, ""), nil
}

// newSelection looks up the grants of signer. An empty source defaults to that of its first grant.
func (r *Resolver) newSelection(signer Signer, source, keyPath string) Selection {
	grants := r.trust.Grants(signer.Public().Fingerprint())
	if source == "" {
		source = primitive.SourceAgent
		if len(grants) > 0 {
			source = grants[0].Source
		}
	}
	return Selection{Signer: signer, Source: source, Path: keyPath, Grants: grants}
}

func (r *Resolver) selectAgentKey() (Selection, error) {
	signer, err := r.selector.Keyring.LoadAgentKey()
	if err != nil {
		return Selection{}, err
	}
	return r.newSelection(MarkAsAgentKey(signer), primitive.SourceAgent, r.ws.State.Path(state.AgentKey)), nil
}

func (r *Resolver) selectKeyFile(keyPath, source string) (Selection, error) {
	signer, err := r.selector.Keyring.Load(keyPath)
	if err != nil {
		return Selection{}, err
	}
	return r.newSelection(signer, source, keyPath), nil
}

// SelectNamed returns a key on this machine that has a grant for the source that name denotes. It does not apply the
// restrictions for agents, so its result must not be used to sign.
func (r *Resolver) SelectNamed(name string) (Selection, error) {
	source, err := primitive.ParseSource(name)
	if err != nil {
		return Selection{}, fmt.Errorf("--as: %w", err)
	}
	if source == primitive.SourceAgent {
		return r.selectAgentKey()
	}

	candidates := r.selector.Keyring.ListCandidates(source)
	if loadedPath := r.ws.Env.Get(keyring.KeyVar); loadedPath != "" {
		candidates = slices.Insert(candidates, 0, r.ws.ResolvePath(loadedPath))
	}
	if keyPath := FindGrantedKey(r.trust, candidates, source); keyPath != "" {
		return r.selectKeyFile(keyPath, source)
	}
	return Selection{}, errcode.Errorf(errcode.IdentityRejected,
		"no key on this machine has a valid grant for %s", source).
		WithHint("run `dent8 identity request %s` and have an issuer approve it; `dent8 sync` then fetches the grant",
			primitive.SourceName(source))
}

// selectOwnKey returns the user's own key. The selection is zero if the user has none.
func (r *Resolver) selectOwnKey(source string) (Selection, error) {
	preferredSource := source
	if source == "" {
		preferredSource = primitive.SourceHuman
	}

	candidates := r.selector.Keyring.ListCandidates(preferredSource)
	if keyPath := FindGrantedKey(r.trust, candidates, preferredSource); keyPath != "" {
		return r.selectKeyFile(keyPath, preferredSource)
	}
	if keyPath := FindGrantedKey(r.trust, r.selector.Keyring.ListUserKeys(), ""); keyPath != "" && source == "" {
		return r.selectKeyFile(keyPath, "")
	}
	return Selection{}, nil
}
