// Package testclone creates scratch clones with a log, for the tests of the packages below the facade.
package testclone

import (
	"path/filepath"
	"slices"
	"testing"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/query"
	"dent8/firewall/remote"
	"dent8/firewall/write"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

// Subject is the subject of every request from [NewRequest].
const Subject = "repo:app"

// A Clone is a repository with its own HOME.
type Clone struct {
	*testrepo.Dir
}

// New returns a repository without a remote whose user has created a log.
func New(t testing.TB) Clone {
	t.Helper()
	clone := Clone{Dir: testrepo.NewRepo(t)}
	_, err := clone.OpenAs("").Init(t.Context(), firewall.InitOptions{})
	testrepo.RequireNoError(t, err)
	return clone
}

// NewTeam returns a bare remote, the clone that created its log, and a clone that has only an agent key.
func NewTeam(t testing.TB) (origin *testrepo.Dir, founder, teammate Clone) {
	t.Helper()
	origin = testrepo.NewRepo(t, "--bare")
	founder = New(t)
	founder.Git("remote", "add", "origin", origin.Path)
	founder.Commit("Pin the log")
	founder.Git("push", "-q", "origin", "main")
	founder.SyncLog()

	teammate = Clone{Dir: origin.Clone()}
	teammate.SyncLog()
	return origin, founder, teammate
}

// NewRequest returns a request about [Subject]. An empty text means no value.
func NewRequest(op, predicate, text string) firewall.Request {
	request := firewall.Request{Op: op, Subject: Subject, Predicate: predicate}
	if text != "" {
		request.Value = fact.Text(text)
	}
	return request
}

// Open opens the clone. The variables in options.Env are added to the clone's environment.
func (c Clone) Open(options firewall.Options) *firewall.Firewall {
	c.T.Helper()
	options.Dir = c.Path
	options.Env = c.Env.With(options.Env...)
	fw, err := firewall.Open(options)
	testrepo.RequireNoError(c.T, err)
	return fw
}

// OpenAs opens the clone with the key of source, or with the agent key if source is empty.
func (c Clone) OpenAs(source string) *firewall.Firewall {
	c.T.Helper()
	return c.Open(firewall.Options{As: source})
}

// Issuer returns the founder key of a clone from [New], with all changes confirmed.
func (c Clone) Issuer() admin.Issuer {
	return admin.Issuer{Key: filepath.Join(c.Env.ConfigDir(), "issuer.key"), Yes: true}
}

// Tip returns the commit that the log's ref points to.
func (c Clone) Tip() string { return c.Git("rev-parse", firewall.Ref) }

// WriteAs submits a request that must be accepted.
func (c Clone) WriteAs(source string, request firewall.Request) *write.Result {
	c.T.Helper()
	outcome, err := c.OpenAs(source).Write(c.T.Context(), request)
	testrepo.RequireNoError(c.T, err)
	return outcome
}

// SyncLog runs a sync that must succeed.
func (c Clone) SyncLog() *remote.SyncResult {
	c.T.Helper()
	outcome, err := c.OpenAs("").Syncer.Sync(c.T.Context(), remote.SyncOptions{})
	testrepo.RequireNoError(c.T, err)
	return outcome
}

// AssertValues fails the test unless the believed values are exactly expected, in any order.
func (c Clone) AssertValues(expected ...string) {
	c.T.Helper()
	listed, err := c.OpenAs("").Reader.ListFacts(c.T.Context(), query.Filter{})
	testrepo.RequireNoError(c.T, err)

	var actual []string
	for _, f := range listed.Facts {
		if f.Freshness == belief.Fresh {
			actual = append(actual, f.Value.Text)
		}
	}
	slices.Sort(actual)
	if !slices.Equal(actual, slices.Sorted(slices.Values(expected))) {
		c.T.Errorf("believed values are %q, expected %q", actual, expected)
	}
}

// RequireErrorCode stops the test unless err has the expected code.
func RequireErrorCode(t testing.TB, err error, expected errcode.Code) {
	t.Helper()
	if !errcode.Is(err, expected) {
		t.Fatalf("got %#v, expected code %s", errcode.From(err), expected)
	}
}
