// Package setup gives a clone its log. It creates one, joins the pinned one, migrates to a successor (refounding), or
// switches to the team's (rejoining).
//
// Every acknowledged write of a log that the clone leaves ends up in the new log, in an inbox, or is dropped by name.
package setup

import (
	"cmp"
	"context"
	"errors"

	"dent8/firewall/admin"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/remote"
	"dent8/firewall/result"
	"dent8/firewall/signing"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// An Initializer sets up one clone.
type Initializer struct {
	ws       *workspace.Workspace
	store    *store.Store
	selector *signing.Selector
	filter   *quarantine.Filter
	syncer   *remote.Syncer
	writer   *write.Writer
	admin    *admin.Service
}

// NewInitializer returns an initializer. It performs no I/O.
func NewInitializer(
	ws *workspace.Workspace, logStore *store.Store, selector *signing.Selector, filter *quarantine.Filter,
	syncer *remote.Syncer, writer *write.Writer, service *admin.Service,
) *Initializer {
	return &Initializer{
		ws:       ws,
		store:    logStore,
		selector: selector,
		filter:   filter,
		syncer:   syncer,
		writer:   writer,
		admin:    service,
	}
}

// Options configure [Initializer.Init].
type Options struct {
	// KeyOptions specify the founder's own identity. Its source defaults to source:human.
	signing.KeyOptions
	// IssuerKey is the path of the founder key. It defaults to the user's own issuer key.
	IssuerKey string
	// Rejoin switches from the clone's log to the team's.
	Rejoin bool
	// Refound migrates to a new log. While the remote still has the previous log, it migrates the writes that were
	// pushed there since, and keeps the new log's ID.
	Refound bool
	// Drop lists ID prefixes of facts that Refound omits.
	Drop []string
}

// The values of [Result.Action].
const (
	ActionFounded   = "founded"
	ActionJoined    = "joined"
	ActionKept      = "kept"
	ActionRejoined  = "rejoined"
	ActionRefounded = "refounded"
)

// A Result reports which log the clone has now, and how it obtained it.
type Result struct {
	result.Header
	Action string      `json:"action"`
	Log    gitstore.ID `json:"log"`
	// Subject is the subject that denotes this repository.
	Subject string `json:"subject,omitempty"`
	Remote  string `json:"remote,omitempty"`
	// Source, Fingerprint and KeyPath describe the user's own identity, if it has a grant.
	Source      string `json:"source,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	KeyPath     string `json:"key_path,omitempty"`
	IssuerPath  string `json:"issuer_key_path,omitempty"`
	// MigratedCount is the number of facts copied from the previous log, and InboxCount of those left in the inbox.
	MigratedCount int      `json:"carried"`
	InboxCount    int      `json:"waiting"`
	Files         []string `json:"files"`
	Next          []string `json:"next"`
}

// Init joins the pinned log, or else that of the remote, and creates a log only if there is neither. It is idempotent
// unless options request refounding or rejoining.
func (i *Initializer) Init(ctx context.Context, options Options) (*Result, error) {
	if err := i.normalizeOptions(&options); err != nil {
		return nil, err
	}

	lock, err := i.ws.State.Lock(ctx, state.SyncLock, true, state.WriteLockTimeout)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	i.store.MigrateLegacyBackups(ctx)

	remoteName, err := i.reloadConfig(ctx)
	if err != nil {
		return nil, err
	}

	outcome := &Result{Header: result.NewHeader("init"), Action: ActionKept, Remote: remoteName}
	switch {
	case options.Refound:
		err = retryIfLogMoved(outcome, func() error { return i.migrateLog(ctx, options, outcome) })
	case options.Rejoin:
		err = retryIfLogMoved(outcome, func() error { return i.switchToRemoteLog(ctx, outcome) })
	default:
		err = i.joinOrCreateLog(ctx, options, outcome)
	}
	if err != nil {
		return nil, err
	}

	hasKeyOptions := options.GitKey || options.NewKey || options.Holder != ""
	if outcome.IssuerPath == "" && hasKeyOptions {
		i.ws.Warnf("no log was founded, so no key was created: give those flags to `dent8 identity request %s`",
			primitive.SourceName(options.Source))
	}
	return outcome, i.writeWorkspaceFiles(ctx, options.Source, outcome)
}

func (i *Initializer) normalizeOptions(options *Options) error {
	source, err := primitive.ParseSource(cmp.Or(options.Source, primitive.SourceHuman))
	options.Source = source

	switch {
	case err != nil:
		return err
	case options.Rejoin && options.Refound:
		return errcode.Errorf(errcode.InvalidArgument, "--rejoin and --refound are mutually exclusive")
	case len(options.Drop) > 0 && !options.Refound:
		return errcode.Errorf(errcode.InvalidArgument, "--drop requires --refound")
	case (options.Rejoin || options.Refound) && i.ws.IsAgent():
		return errcode.Errorf(errcode.IdentityRejected,
			"only a person may switch logs, and the environment shows an agent")
	}
	return nil
}

// reloadConfig reads the config again, because a concurrent init may have written it, and returns the remote to use.
func (i *Initializer) reloadConfig(ctx context.Context) (remoteName string, err error) {
	if err := i.ws.LoadConfig(); err != nil {
		return "", err
	}
	if i.ws.Config.Log == "" {
		if err := i.ws.LoadCommittedPin(ctx); err != nil {
			return "", err
		}
	}
	if err := i.ws.Config.CheckRemote(); err != nil {
		return "", err
	}

	remoteName, err = i.syncer.LocateRemote(ctx, "")
	if err != nil && i.ws.Config.Remote == "" {
		i.ws.Warnf("%v", err)
		return "", nil
	}
	return remoteName, err
}

// retryIfLogMoved calls switchLogs again, with outcome reset, if a concurrent write moved the ref after it was read.
func retryIfLogMoved(outcome *Result, switchLogs func() error) error {
	const maxAttempts = 5

	initial := *outcome
	for range maxAttempts {
		if err := switchLogs(); !errors.Is(err, gitstore.ErrMoved) {
			return err
		}
		*outcome = initial
	}
	return errcode.Errorf(errcode.StoreUnavailable,
		"init: %s moved during each of %d attempts", store.Ref, maxAttempts).
		WithHint("stop the agents that write in this clone, and run the command again")
}
