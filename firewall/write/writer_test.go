package write_test

import (
	"context"
	"errors"
	"testing"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/internal/testclone"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/write"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

// listConflictingRequests returns three requests, of which the second conflicts with the first.
func listConflictingRequests() []firewall.Request {
	return []firewall.Request{
		testclone.NewRequest("assert", "database", "postgres"),
		testclone.NewRequest("assert", "database", "mysql"),
		testclone.NewRequest("assert", "note", "migrations run on deploy"),
	}
}

func TestBatchDecidesRequestsInOrder(t *testing.T) {
	clone := testclone.New(t)
	results, err := clone.OpenAs("human").WriteAll(t.Context(), write.Batch{Requests: listConflictingRequests()})
	testrepo.RequireNoError(t, err)

	testclone.RequireErrorCode(t, results[1].Err(), errcode.UniquenessViolation)
	clone.AssertValues("postgres", "migrations run on deploy")
}

func TestUncommittedBatchLeavesRefUnchanged(t *testing.T) {
	clone := testclone.New(t)
	tip := clone.Tip()
	abort := func([]*write.Result, gitstore.ID) error { return errors.New("aborted") }

	for name, batch := range map[string]write.Batch{
		"atomic":  {Atomic: true},
		"dry run": {DryRun: true},
		"aborted": {Prepared: abort},
	} {
		batch.Requests = listConflictingRequests()
		_, err := clone.OpenAs("human").WriteAll(t.Context(), batch)
		if (err == nil) != batch.DryRun || clone.Tip() != tip {
			t.Errorf("%s: got error %v and tip %s, expected tip %s", name, err, clone.Tip(), tip)
		}
		clone.AssertValues()
	}
}

func TestAgentCannotSupersedePerson(t *testing.T) {
	clone := testclone.New(t)
	clone.WriteAs("human", testclone.NewRequest("assert", "database", "postgres"))
	request := testclone.NewRequest("supersede", "database", "mysql")

	_, err := clone.OpenAs("").Write(t.Context(), request)
	testclone.RequireErrorCode(t, err, errcode.InsufficientAuthority)

	inAgentShell := clone.Open(firewall.Options{As: "human", Env: []string{"CODEX_THREAD_ID=1"}})
	outcome, err := inAgentShell.Write(t.Context(), request)
	testclone.RequireErrorCode(t, err, errcode.IdentityRejected)
	items, err := inbox.List(inAgentShell.Workspace.State)
	testrepo.RequireNoError(t, err)
	if !outcome.Inboxed || len(items) != 1 {
		t.Errorf("got inboxed = %t and %d inbox items, expected true and 1", outcome.Inboxed, len(items))
	}
	clone.AssertValues("postgres")
}

func TestScreenRejectionPreventsWrite(t *testing.T) {
	clone := testclone.New(t)
	screen := func(context.Context, *fact.Event) error { return errcode.Errorf(errcode.ContentRejected, "rejected") }

	fw := clone.Open(firewall.Options{Screen: screen})
	_, err := fw.Write(t.Context(), testclone.NewRequest("assert", "note", "text"))
	testclone.RequireErrorCode(t, err, errcode.ContentRejected)
	clone.AssertValues()
}
