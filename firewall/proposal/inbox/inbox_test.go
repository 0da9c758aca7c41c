package inbox

import (
	"slices"
	"testing"

	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func newStateDir(t *testing.T) state.Dir {
	directory := testrepo.NewRepo(t)
	repo, err := gitstore.Open(directory.Path, directory.Env)
	testrepo.RequireNoError(t, err)
	return state.ForRepo(repo)
}

func assertProposals(t *testing.T, dir state.Dir, expected ...string) {
	t.Helper()
	items, err := List(dir)
	testrepo.RequireNoError(t, err)

	var actual []string
	for _, item := range items {
		actual = append(actual, item.Proposal)
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("proposals = %q, expected %q", actual, expected)
	}
}

func TestAddSkipsDuplicates(t *testing.T) {
	dir := newStateDir(t)
	testrepo.RequireNoError(t, Add(t.Context(), dir, []Item{{Proposal: "first"}, {Proposal: "first"}}))
	testrepo.RequireNoError(t, Add(t.Context(), dir, []Item{{Proposal: "second"}, {Proposal: "first"}}))
	assertProposals(t, dir, "first", "second")
}

func TestAddOmitsCredentialText(t *testing.T) {
	dir := newStateDir(t)
	testrepo.RequireNoError(t, Add(t.Context(), dir, []Item{{Proposal: "secret", Code: errcode.CredentialDetected}}))
	assertProposals(t, dir, "")
}

func TestCorruptLineIsKeptUntilRemoved(t *testing.T) {
	dir := newStateDir(t)
	testrepo.RequireNoError(t, dir.Write(state.Inbox, "{truncated"))
	testrepo.RequireNoError(t, Add(t.Context(), dir, []Item{{Proposal: "valid"}}))
	assertProposals(t, dir, "{truncated", "valid")

	testrepo.RequireNoError(t, Remove(t.Context(), dir, ComputeID("{truncated")))
	assertProposals(t, dir, "valid")
}
