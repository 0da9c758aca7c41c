package setup

import (
	"context"
	"slices"

	"dent8/firewall/admin"
	"dent8/firewall/internal/store"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// newDefaultMigration returns the content of a log that has no predecessor.
func newDefaultMigration() *migration {
	return &migration{
		statements: slices.Concat(identity.DefaultSources(), identity.DefaultPredicates()),
		manifest:   &store.Manifest{},
	}
}

// createLog builds a new log with the given content in memory, and then switches the clone to it.
func (i *Initializer) createLog(ctx context.Context, options Options, content *migration, outcome *Result) error {
	options.Holder = i.selector.ResolveHolder(ctx, options.Holder)

	var err error
	if outcome.IssuerPath, _, err = i.selector.ResolveIssuerPath(options.IssuerKey); err != nil {
		return err
	}
	var userKey *key.Key
	if options.Source != primitive.SourceAgent && !content.grantsUserKey {
		userKey, outcome.KeyPath, err = i.selector.EnsureUserKey(ctx, options.KeyOptions, content.revokesKey)
		if err != nil {
			return err
		}
	}
	founder, err := i.ensureFounderKey(outcome.IssuerPath, options.Holder)
	if err != nil {
		return err
	}

	tx := i.store.NewMemoryTx("")
	genesis := identity.Statement{Op: identity.Genesis, Holder: options.Holder, Predecessors: content.predecessors}
	for _, statements := range [][]identity.Statement{{genesis}, content.statements} {
		if err := admin.AppendEvents(tx, founder, statements, nil, i.ws.Now()); err != nil {
			return err
		}
	}

	var userGrant []identity.Statement
	if userKey != nil {
		ceiling := tx.Trust().Ceiling(options.Source, identity.NextPosition)
		if ceiling == 0 {
			ceiling = primitive.High
		}
		grant := admin.Grant{Source: options.Source, Holder: options.Holder, Ceiling: ceiling}
		if userGrant, err = i.admin.PlanGrant(tx.Trust(), userKey.Public().Fingerprint(), grant); err != nil {
			return err
		}
	}
	if err := content.appendEvents(tx, founder, userGrant, i.ws.Now()); err != nil {
		return err
	}

	outcome.Log = tx.LogID
	return i.store.SwitchLog(ctx, content.localTip, tx.LogID, tx.Tip)
}

// ensureFounderKey loads or creates the key at keyPath, and unlocks it.
func (i *Initializer) ensureFounderKey(keyPath, holder string) (*key.Key, error) {
	founder, err := i.selector.Keyring.LoadOrCreate(keyPath, holder+", dent8 issuer")
	if errcode.Is(err, errcode.IdentityRejected) {
		return nil, errcode.From(err).WithHint("if that is another program's key, such as the Rust dent8's, " +
			"move it or name another file with --issuer-key")
	}
	if err != nil {
		return nil, err
	}
	return founder, founder.Unlock()
}
