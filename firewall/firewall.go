// Package firewall is dent8 as a library: a base of facts about a repository, stored as signed events on a git ref.
//
// [Open] a checkout, write to it with [Firewall.Write], and read it with [Firewall.Context] or [Firewall.Explain]. The
// fields of [Firewall] provide all other operations. The CLI, the hooks and the MCP server use these same calls.
//
// Every write is validated, authorized, scanned and arbitrated, and is durable once it is acknowledged (package write).
// Every commit that arrives in another way is verified before it has any effect. Any number of processes may use one
// clone at once.
//
// The content of a fact is checked only for credentials unless a scanner is configured. A key without a passphrase is
// readable by every process of the same user.
package firewall

import (
	"cmp"
	"context"
	"strings"
	"time"

	"dent8/contentcheck"
	"dent8/firewall/admin"
	"dent8/firewall/audit"
	"dent8/firewall/capture"
	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/proposal"
	"dent8/firewall/query"
	"dent8/firewall/remote"
	"dent8/firewall/result"
	"dent8/firewall/setup"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/internal/errcode"
)

// Ref is the ref that contains the log.
const Ref = store.Ref

// The argument types of the methods of [Firewall].
type (
	// A Request is one write.
	Request = proposal.Request
	// A Batch is a list of requests that are committed together.
	Batch = write.Batch
	// A Query names a stream.
	Query = query.Query
	// ContextOptions specify the content of a pack.
	ContextOptions = query.ContextOptions
	// InitOptions specify how a clone obtains its log.
	InitOptions = setup.Options
	// A Caller is the kind of actor that uses a [Firewall].
	Caller = workspace.Caller
)

// The callers; see [workspace.Caller].
const (
	Script = workspace.Script
	Person = workspace.Person
	Agent  = workspace.Agent
)

// Options configure [Open]. The zero value describes a script in the current directory.
type Options struct {
	// Dir is any directory of the repository.
	Dir string
	// Env is the environment, in the format of [os.Environ]. Nil means that of the process.
	Env    []string
	Caller Caller
	// As names the identity that signs: "human" or "source:human". If Env shows an agent, a write with a person's or
	// CI's key is rejected and stored in the inbox.
	As string
	// Signer, if set, signs every fact instead of any key file.
	Signer signing.Signer
	// Scanners run in addition to the configured ones.
	Scanners []*contentcheck.Scanner
	// Screen, if set, is an additional scan of each new fact, after the scanners. It may append marks to the event.
	Screen func(ctx context.Context, event *fact.Event) error
	// Clock defaults to [time.Now].
	Clock func() time.Time

	// Passphrase asks for the passphrase of an existing key, and NewPassphrase for that of new keys. Confirm asks
	// whether a trust change may proceed. Nil means that nobody can be asked.
	Passphrase    func(prompt string) ([]byte, error)
	NewPassphrase func() ([]byte, error)
	Confirm       func(question string, changes []result.Change) bool
	// Warn receives each warning once. Its text is not escaped.
	Warn func(message string)
	// Progress receives the state of a long operation, and "" when it ends.
	Progress func(message string)
}

// A Firewall provides the operations on the facts of one repository. Opening one is cheap, and it keeps no lock or file
// open between calls.
type Firewall struct {
	Workspace *workspace.Workspace
	Keys      *signing.Selector
	Writer    *write.Writer
	Reader    *query.Reader
	Capturer  *capture.Capturer
	Syncer    *remote.Syncer
	Admin     *admin.Service
	Auditor   *audit.Auditor

	options     Options
	filter      *quarantine.Filter
	initializer *setup.Initializer
}

// Open finds the repository and reads its config. The repository need not have a log yet.
func Open(options Options) (*Firewall, error) {
	ws, err := workspace.Open(workspace.Options{
		Dir:           options.Dir,
		Env:           options.Env,
		Caller:        options.Caller,
		IsInteractive: options.Passphrase != nil,
		Clock:         options.Clock,
		Warn:          options.Warn,
		Progress:      options.Progress,
	})
	if err != nil {
		return nil, err
	}
	return newFirewall(ws, quarantine.NewFilter(ws, options.Scanners), options), nil
}

func newFirewall(ws *workspace.Workspace, filter *quarantine.Filter, options Options) *Firewall {
	logStore := store.New(ws, store.Options{})
	keys := signing.NewSelector(ws, logStore, signing.Options{
		As:            options.As,
		Signer:        options.Signer,
		Passphrase:    options.Passphrase,
		NewPassphrase: options.NewPassphrase,
	})
	reader := query.NewReader(ws, logStore, filter)
	writer := write.NewWriter(ws, logStore, keys, filter, write.Options{
		Screen: options.Screen,
		AfterCommit: func(ctx context.Context, results []*write.Result) {
			warnOfOmittedRules(ctx, ws, reader, results)
		},
	})
	syncer := remote.NewSyncer(ws, logStore, filter)
	service := admin.NewService(ws, logStore, keys, filter, syncer, options.Confirm)

	return &Firewall{
		Workspace:   ws,
		Keys:        keys,
		Writer:      writer,
		Reader:      reader,
		Capturer:    capture.NewCapturer(ws, writer, reader),
		Syncer:      syncer,
		Admin:       service,
		Auditor:     audit.NewAuditor(ws, logStore, keys, filter, syncer, reader),
		options:     options,
		filter:      filter,
		initializer: setup.NewInitializer(ws, logStore, keys, filter, syncer, writer, service),
	}
}

// ForWorkTree returns a firewall with the same options and scanners for another work tree of the repository.
func (f *Firewall) ForWorkTree(workTree string) (*Firewall, error) {
	ws, err := f.Workspace.OpenWorkTree(workTree)
	if err != nil {
		return nil, err
	}
	return newFirewall(ws, f.filter, f.options), nil
}

// Uninstall removes dent8 from the clone; see [setup.Initializer.Uninstall].
func (f *Firewall) Uninstall(ctx context.Context, options setup.UninstallOptions) (*setup.UninstallResult, error) {
	return f.initializer.Uninstall(ctx, options)
}

// Init gives the clone a log; see [setup.Initializer.Init].
func (f *Firewall) Init(ctx context.Context, options InitOptions) (*setup.Result, error) {
	defer f.filter.RecordUserScanner()
	return f.initializer.Init(ctx, options)
}

// Write submits one request; see [write.Writer.Write].
func (f *Firewall) Write(ctx context.Context, request Request) (*write.Result, error) {
	return f.Writer.Write(ctx, request)
}

// WriteAll submits a batch; see [write.Writer.WriteAll].
func (f *Firewall) WriteAll(ctx context.Context, batch Batch) ([]*write.Result, error) {
	return f.Writer.WriteAll(ctx, batch)
}

// Explain returns what is believed in one stream, and why.
func (f *Firewall) Explain(ctx context.Context, q Query) (*query.ExplainResult, error) {
	return f.Reader.Explain(ctx, q)
}

// Context returns the pack; see [query.Reader.Context]. With options.RecordRetrieval it first records an audit event
// for each fact.
func (f *Firewall) Context(ctx context.Context, options ContextOptions) (*query.ContextResult, error) {
	const maxAttempts = 5
	purpose := cmp.Or(strings.TrimSpace(options.Purpose), "context-pack")

	for attempt := 1; ; attempt++ {
		built, err := f.Reader.Context(ctx, options)
		if err != nil || !options.RecordRetrieval {
			return built, err
		}

		err = f.Writer.RecordRetrievals(ctx, built.Facts, purpose)
		if err == nil {
			built.RecordedRetrievals = built.Count
			return built, nil
		}
		wasFactClosed := errcode.Is(err, errcode.NotFound)
		if !wasFactClosed || attempt == maxAttempts {
			return nil, err
		}
	}
}
