// Package team tests several real clones that share a local bare remote.
package team

import (
	"path/filepath"
	"slices"
	"testing"

	"dent8/gitstore"
	"dent8/internal/testrepo"
)

const (
	logRef     = "refs/dent8/facts"
	configPath = ".dent8/config.toml"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// A teamFixture is a bare remote and the founder's clone. The log and the config that pins it have been pushed.
type teamFixture struct {
	t       *testing.T
	remote  *testrepo.Dir
	founder *testrepo.Dir
}

// newTeam marks t as parallel and returns a new fixture.
func newTeam(t *testing.T) *teamFixture {
	t.Parallel()
	remote := testrepo.NewRepo(t, "--bare")
	founder := remote.Clone()
	founder.Git("checkout", "-q", "-B", "main")
	founder.RunDent8("init")
	founder.RunDent8("sync")

	team := &teamFixture{
		t:       t,
		remote:  remote,
		founder: founder.With("DENT8_ISSUER_KEY=" + filepath.Join(founder.Env.ConfigDir(), "issuer.key")),
	}
	team.pushWorkTree()
	return team
}

// pushWorkTree commits and pushes the founder's work tree.
func (f *teamFixture) pushWorkTree() {
	f.founder.Commit("config")
	f.founder.Git("push", "-q", "-u", "origin", "main")
}

// addClone returns a new clone that has fetched the log.
func (f *teamFixture) addClone() *testrepo.Dir {
	clone := f.remote.Clone()
	clone.RunDent8("sync")
	return clone
}

// addMember returns a new clone whose user has a high grant, and the fingerprint of that user's key.
func (f *teamFixture) addMember(holder string, approveFlags ...string) (*testrepo.Dir, string) {
	clone := f.addClone()
	fingerprint := clone.RunJSON("identity", "request", "human", "--holder", holder).Field("fingerprint")
	clone.RunDent8("sync")

	f.founder.RunDent8(append([]string{"identity", "approve", fingerprint, "--max", "high"}, approveFlags...)...)
	syncAll(f.founder, clone)
	return clone, fingerprint
}

// syncAll syncs the clones until all have the same events.
func syncAll(clones ...*testrepo.Dir) {
	for _, clone := range slices.Concat(clones, clones[:len(clones)-1]) {
		clone.RunDent8("sync")
	}
}

func readTip(repo *testrepo.Dir) gitstore.ID {
	return gitstore.ID(repo.Git("rev-parse", logRef))
}

// assertSameOutput fails the test unless the dent8 command in args prints expected in repo.
func assertSameOutput(repo *testrepo.Dir, expected string, args ...string) {
	repo.T.Helper()
	if actual := repo.RunDent8(args...).Stdout; actual != expected {
		repo.T.Errorf("dent8 %v printed:\n%s\nexpected:\n%s", args, actual, expected)
	}
}
