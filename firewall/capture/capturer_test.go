package capture_test

import (
	"strings"
	"testing"

	"dent8/firewall/capture"
	"dent8/firewall/config"
	"dent8/firewall/internal/testclone"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

const (
	validLine   = `{"subject":"repo:app","predicate":"note","value":"tests need a database"}` + "\n"
	invalidLine = `{"subject":"repo:app","unknown_key":1}` + "\n"
)

func TestCaptureStreamContinuesAfterInvalidLine(t *testing.T) {
	clone := testclone.New(t)
	input := strings.NewReader(invalidLine + validLine)

	outcome, err := clone.OpenAs("").Capturer.CaptureStream(t.Context(), input, capture.Options{})
	testrepo.RequireNoError(t, err)
	if outcome.Status != errcode.StatusInvalid || outcome.Invalid != 1 || outcome.Results[1].Line != 2 {
		t.Errorf("got %+v, expected an invalid line 1 and a result for line 2", outcome)
	}
	clone.AssertValues("tests need a database")
}

func TestFlushQueuesAppliesEachLineOnce(t *testing.T) {
	clone := testclone.New(t)
	clone.Write(config.QueuePath, validLine+invalidLine)
	capturer := clone.OpenAs("").Capturer

	for _, expectedCount := range []int{1, 0} {
		outcome, err := capturer.FlushQueues(t.Context())
		testrepo.RequireNoError(t, err)
		if outcome.Accepted != expectedCount || outcome.Inboxed != expectedCount {
			t.Errorf("got %+v, expected %d accepted and inboxed", outcome, expectedCount)
		}
	}
	clone.AssertValues("tests need a database")
}

func TestKeepFailedRestoresFailedLines(t *testing.T) {
	clone := testclone.New(t)
	clone.Write("proposals.jsonl", validLine+invalidLine)

	options := capture.Options{Consume: true, KeepFailed: true}
	_, err := clone.OpenAs("").Capturer.CaptureFile(t.Context(), "proposals.jsonl", options)
	testrepo.RequireNoError(t, err)
	if actual := clone.Read("proposals.jsonl"); actual != invalidLine {
		t.Errorf("the file contains %q, expected %q", actual, invalidLine)
	}
}

func TestTrackedQueueIsNeverCaptured(t *testing.T) {
	clone := testclone.New(t)
	clone.Write(config.QueuePath, validLine)
	clone.Git("add", "-f", config.QueuePath)
	assertNotCaptured := func() {
		t.Helper()
		_, err := clone.OpenAs("").Capturer.FlushQueues(t.Context())
		testclone.RequireErrorCode(t, err, errcode.InvalidArgument)
		clone.AssertValues()
	}
	assertNotCaptured() // in the index, with an unborn HEAD

	clone.Commit("Add the queue")
	clone.Git("rm", "-q", "--cached", config.QueuePath)
	assertNotCaptured() // only in HEAD
}
