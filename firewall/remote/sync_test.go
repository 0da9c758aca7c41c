package remote_test

import (
	"testing"
	"time"

	"dent8/firewall"
	"dent8/firewall/internal/testclone"
	"dent8/firewall/remote"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func TestSyncMergesConcurrentWrites(t *testing.T) {
	t.Parallel()
	_, founder, teammate := testclone.NewTeam(t)
	founder.WriteAs("human", testclone.NewRequest("assert", "note", "first"))
	teammate.WriteAs("", testclone.NewRequest("assert", "note", "second"))
	founder.SyncLog()

	outcome := teammate.SyncLog()
	if outcome.Fetched != 1 || outcome.Pushed == 0 || len(outcome.Changes) != 1 {
		t.Errorf("got %+v, expected one fetched commit, one change and a push", outcome)
	}
	founder.SyncLog()
	founder.AssertValues("first", "second")
	teammate.AssertValues("first", "second")
}

func TestSyncDetectsAndRestoresRollback(t *testing.T) {
	t.Parallel()
	origin, founder, _ := testclone.NewTeam(t)
	previousTip := founder.Tip()
	founder.WriteAs("human", testclone.NewRequest("assert", "note", "first"))
	founder.SyncLog()
	origin.Git("update-ref", firewall.Ref, previousTip)
	syncer := founder.OpenAs("").Syncer

	_, err := syncer.Sync(t.Context(), remote.SyncOptions{})
	testclone.RequireErrorCode(t, err, errcode.Rollback)

	_, err = syncer.Sync(t.Context(), remote.SyncOptions{Restore: true})
	testrepo.RequireNoError(t, err)
	if actual := origin.Git("rev-parse", firewall.Ref); actual != founder.Tip() {
		t.Errorf("the remote's tip is %s, expected %s", actual, founder.Tip())
	}
}

func TestUnpushedCommitsStayLocal(t *testing.T) {
	t.Parallel()
	_, founder, _ := testclone.NewTeam(t)
	pushedTip := gitstore.ID(founder.Tip())
	founder.WriteAs("human", testclone.NewRequest("assert", "note", "unpushed"))
	syncer := founder.OpenAs("").Syncer

	checkpoint, err := syncer.WriteCheckpoint(t.Context())
	testrepo.RequireNoError(t, err)
	probe, err := syncer.ProbeRemote(t.Context(), time.Minute)
	testrepo.RequireNoError(t, err)
	if checkpoint.Checkpoint != pushedTip || !probe.HasResponded || probe.Tip != pushedTip {
		t.Errorf("got checkpoint %s and probe %+v, expected %s", checkpoint.Checkpoint, probe, pushedTip)
	}
}
