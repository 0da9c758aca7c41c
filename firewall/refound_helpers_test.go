package firewall_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/proposal"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/query"
	"dent8/firewall/remote"
	"dent8/firewall/result"
	"dent8/firewall/setup"
	"dent8/firewall/signing"
	"dent8/firewall/state"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

const teamSubject = "repo:app"

// A teamClone is one user's clone of a bare remote.
type teamClone struct {
	*testrepo.Dir
	remote *testrepo.Dir
}

// newFounderClone returns a clone that has founded a log and pushed it with its pin.
func newFounderClone(t *testing.T) teamClone {
	t.Helper()
	remote := testrepo.NewRepo(t, "--bare")
	founder := teamClone{Dir: remote.Clone(), remote: remote}
	founder.Git("checkout", "-q", "-B", "main")
	founder.runInit(firewall.InitOptions{})
	founder.pushPin()
	founder.syncLog()
	return founder
}

func (c teamClone) addTeammate() teamClone {
	teammate := teamClone{Dir: c.remote.Clone(), remote: c.remote}
	teammate.syncLog()
	return teammate
}

// addGrantedTeammate returns a teammate whose key the founder c has granted, and the key's fingerprint.
func (c teamClone) addGrantedTeammate() (teamClone, string) {
	teammate := c.addTeammate()
	request, err := teammate.openAs("").Admin.RequestGrant(c.T.Context(), signing.KeyOptions{Source: "human"})
	testrepo.RequireNoError(c.T, err)
	teammate.syncLog()
	_, err = c.openAs("").Admin.Approve(c.T.Context(),
		request.Fingerprint, admin.Grant{Ceiling: primitive.High}, c.getIssuer())
	testrepo.RequireNoError(c.T, err)
	c.syncLog()
	teammate.syncLog()
	return teammate, request.Fingerprint
}

// openAs opens the clone with the key of a source, or with the agent key for "".
func (c teamClone) openAs(source string) *firewall.Firewall {
	fw, err := firewall.Open(firewall.Options{Dir: c.Path, Env: c.Env, As: source})
	testrepo.RequireNoError(c.T, err)
	return fw
}

func (c teamClone) getIssuer() admin.Issuer {
	return admin.Issuer{Key: filepath.Join(c.Env.ConfigDir(), "issuer.key"), Yes: true}
}

func (c teamClone) runInit(opts firewall.InitOptions) *setup.Result {
	c.T.Helper()
	result, err := c.openAs("").Init(c.T.Context(), opts)
	testrepo.RequireNoError(c.T, err)
	return result
}

func (c teamClone) syncLog() {
	c.T.Helper()
	_, err := c.openAs("").Syncer.Sync(c.T.Context(), remote.SyncOptions{})
	testrepo.RequireNoError(c.T, err)
}

func (c teamClone) pushPin() {
	c.Commit("pin")
	c.Git("push", "-q", "-u", "origin", "main")
}

func (c teamClone) rejoinLog() *setup.Result {
	c.T.Helper()
	c.Git("pull", "-q")
	return c.runInit(firewall.InitOptions{Rejoin: true})
}

// writeAs writes a request about teamSubject, and returns the ID of its fact.
func (c teamClone) writeAs(source string, r firewall.Request) string {
	c.T.Helper()
	r.Subject = teamSubject
	result, err := c.openAs(source).Write(c.T.Context(), r)
	testrepo.RequireNoError(c.T, err)
	return result.FactID.String()
}

func (c teamClone) assertNote(source, text string) string {
	c.T.Helper()
	return c.writeAs(source, firewall.Request{Predicate: "note", Value: fact.Text(text)})
}

// listFacts returns the believed facts by their text.
func (c teamClone) listFacts() map[string]result.Fact {
	c.T.Helper()
	listed, err := c.openAs("").Reader.ListFacts(c.T.Context(), query.Filter{})
	testrepo.RequireNoError(c.T, err)
	facts := map[string]result.Fact{}
	for _, f := range listed.Facts {
		if f.Freshness == belief.Fresh {
			facts[f.Value.Text] = *f
		}
	}
	return facts
}

func (c teamClone) assertBelieved(expected ...string) {
	c.T.Helper()
	var actual []string
	for text := range c.listFacts() {
		actual = append(actual, text)
	}
	slices.Sort(actual)
	slices.Sort(expected)
	if !slices.Equal(actual, expected) {
		c.T.Errorf("believed values are %q, expected %q", actual, expected)
	}
}

func (c teamClone) listInbox() []firewall.Request {
	c.T.Helper()
	items, err := inbox.List(state.ForRepo(c.openAs("").Workspace.Repo))
	testrepo.RequireNoError(c.T, err)
	var requests []firewall.Request
	for _, item := range items {
		r, err := proposal.Decode([]byte(item.Proposal))
		testrepo.RequireNoError(c.T, err)
		requests = append(requests, r)
	}
	return requests
}

// runForcePush runs the push command that a refounding printed, and reports whether git accepted it.
func (c teamClone) runForcePush(result *setup.Result) bool {
	c.T.Helper()
	for _, step := range result.Next {
		if _, arguments, ok := strings.Cut(step, "git push --force"); ok {
			return c.Exec("", "git", strings.Fields("push --force"+arguments)...).Exit == 0
		}
	}
	c.T.Fatalf("no push command in %q", result.Next)
	return false
}

// finishRefounding publishes the pin and replaces the remote's log.
func (c teamClone) finishRefounding(result *setup.Result) {
	c.T.Helper()
	c.pushPin()
	if !c.runForcePush(result) {
		c.T.Fatal("git rejected the push that the refounding printed")
	}
	c.syncLog()
}

// assertUnreachable fails the test if any ref of the repository reaches a commit that contains text.
func assertUnreachable(repository *testrepo.Dir, text string) {
	repository.T.Helper()
	if strings.Contains(repository.Git("log", "--all", "--format=%B"), text) {
		repository.T.Errorf("%q is reachable from:\n%s", text, repository.Git("for-each-ref"))
	}
}
