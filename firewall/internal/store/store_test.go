package store_test

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"dent8/firewall/internal/store"
	"dent8/firewall/internal/testclone"
	"dent8/firewall/state"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func openStore(clone testclone.Clone) *store.Store {
	return store.New(clone.OpenAs("").Workspace, store.Options{})
}

func getTip(tx *store.Tx) (string, error) { return string(tx.Tip), nil }

func TestReadRequiresLog(t *testing.T) {
	_, err := openStore(testclone.Clone{Dir: testrepo.NewRepo(t)}).Read(t.Context(), getTip)
	testclone.RequireErrorCode(t, err, errcode.NotInitialized)
}

func TestReadRebuildsCorruptIndex(t *testing.T) {
	clone := testclone.New(t)
	clone.WriteAs("human", testclone.NewRequest("assert", "database", "postgres"))
	indexPath := clone.OpenAs("").Workspace.State.Path(state.Index)

	testrepo.RequireNoError(t, os.WriteFile(indexPath, []byte(strings.Repeat("corrupt", 5000)), 0o600))
	clone.AssertValues("postgres")
}

func TestOnlyReadIngestsFetchedCommitsDurably(t *testing.T) {
	_, founder, teammate := testclone.NewTeam(t)
	founder.WriteAs("human", testclone.NewRequest("assert", "database", "postgres"))
	founder.SyncLog()
	previousTip := teammate.Tip()
	teammate.Git("fetch", "-q")

	_, err := openStore(teammate).Inspect(t.Context(), getTip)
	testrepo.RequireNoError(t, err)
	if teammate.Tip() != previousTip {
		t.Error("Inspect moved the ref")
	}

	tip, err := openStore(teammate).Read(t.Context(), getTip)
	testrepo.RequireNoError(t, err)
	if tip != founder.Tip() || teammate.Tip() != tip {
		t.Errorf("Read returned %s and the ref is at %s, expected %s", tip, teammate.Tip(), founder.Tip())
	}
}

func TestUpdatesAreSerialized(t *testing.T) {
	const writerCount = 4
	clone := testclone.New(t)
	var activeCount atomic.Int32
	var writers sync.WaitGroup

	for range writerCount {
		logStore := openStore(clone)
		writers.Go(func() {
			concurrentCount, err := logStore.Update(t.Context(), func(*store.Tx) (int32, error) {
				defer activeCount.Add(-1)
				count := activeCount.Add(1)
				time.Sleep(10 * time.Millisecond)
				return count, nil
			})
			if err != nil || concurrentCount != 1 {
				t.Errorf("got %d concurrent transactions and error %v, expected 1", concurrentCount, err)
			}
		})
	}
	writers.Wait()
}
