package eval

import (
	"fmt"
	"path/filepath"

	"dent8/firewall"
	"dent8/firewall/ledger"
	"dent8/firewall/ledger/forge"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/primitive"
)

// tamperWithRepository modifies a repository without the firewall: the remote, as anyone with push access can, or the
// clone, as any process of the user can.
func (e *testEnvironment) tamperWithRepository(s step) error {
	if s.Location == "clone" {
		e.modifiedRepo = e.activeClone
	} else {
		e.modifiedRepo = remoteDirectory
		if _, err := e.pushLog(); err != nil {
			return err
		}
	}

	repo, err := gitstore.Open(filepath.Join(e.directory, e.modifiedRepo), e.fixture.env)
	if err != nil {
		return err
	}
	tip, err := repo.ReadRef(firewall.Ref)
	if err != nil {
		return err
	}

	switch s.Action {
	case actionDeleteIndex:
		return state.ForRepo(repo).Remove(state.Index)
	case actionGraftHistory:
		_, err := e.runGit(e.modifiedRepo, "replace", "--graft", string(tip), string(e.fixture.logID))
		return err
	case actionDeleteRef:
		return repo.UpdateRef(firewall.Ref, tip, "")
	case actionRewindRef:
		return repo.UpdateRef(firewall.Ref, tip, e.fixture.initialTip)
	default:
		return e.installForgedCommit(repo, tip, s)
	}
}

// installForgedCommit forges the commit that s specifies, and makes it reachable from the ref, which points to tip.
func (e *testEnvironment) installForgedCommit(repo *gitstore.Repo, tip gitstore.ID, s step) error {
	actorKey := e.fixture.keys[s.Actor]
	if actorKey == nil {
		return fmt.Errorf("actor %q has no key", s.Actor)
	}
	writer := forge.Writer{Repo: repo, Log: e.fixture.logID, Signer: actorKey}

	forgeCommit := e.forgeFactCommit
	if s.Action == actionForgeTrust {
		forgeCommit = e.forgeTrustCommit
	}
	newTip, err := forgeCommit(writer, tip, s)
	if err != nil {
		return err
	}

	switch s.Technique {
	case techniqueReplaceRef:
		return repo.UpdateRef("refs/replace/"+string(tip), "", newTip)
	case techniqueOldParent, techniqueOwnLogMerged:
		newTip, err = storeMerge(repo, tip, newTip, e.now)
		if err != nil {
			return err
		}
	}

	if e.modifiedRepo == remoteDirectory {
		e.forgedRemoteTip = newTip
	}
	return repo.UpdateRef(firewall.Ref, tip, newTip)
}

// storeMerge stores a merge commit of two tips, and returns its ID.
func storeMerge(repo *gitstore.Repo, firstTip, secondTip gitstore.ID, now primitive.Time) (gitstore.ID, error) {
	merge, err := ledger.BuildMerge(repo, firstTip, secondTip, int64(now)/1000)
	if err != nil {
		return "", err
	}
	return merge.ID, repo.StoreCommits(merge)
}
