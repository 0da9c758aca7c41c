package state

import (
	"errors"
	"strings"
	"testing"

	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

func newTestDir(t *testing.T) Dir {
	directory := testrepo.NewRepo(t)
	repo, err := gitstore.Open(directory.Path, directory.Env)
	testrepo.RequireNoError(t, err)
	return ForRepo(repo)
}

func TestRecordTipCreatesAndOverwrites(t *testing.T) {
	dir := newTestDir(t)
	for _, digit := range []string{"a", "b"} {
		expected := gitstore.ID(strings.Repeat(digit, 40))
		testrepo.RequireNoError(t, dir.RecordTip(expected))
		if actual := dir.ReadID(Tip); actual != expected {
			t.Errorf("tip = %q, expected %q", actual, expected)
		}
	}
}

func TestReadIDIgnoresInvalidContent(t *testing.T) {
	dir := newTestDir(t)
	name := RemoteTipFile("team/origin")
	testrepo.RequireNoError(t, dir.Write(name, "invalid\n"))

	if id := dir.ReadID(name); id != "" {
		t.Errorf("ID = %q, expected none", id)
	}
}

func TestLockTimesOutWhileLocked(t *testing.T) {
	dir := newTestDir(t)
	lock, err := dir.Lock(t.Context(), LogLock, true, WriteLockTimeout)
	testrepo.RequireNoError(t, err)
	defer lock.Unlock()

	_, err = dir.Lock(t.Context(), LogLock, false, 0)
	if !errors.Is(err, fsutil.ErrBusy) || !errcode.Is(err, errcode.StoreUnavailable) {
		t.Errorf("error = %v, expected ErrBusy with code %s", err, errcode.StoreUnavailable)
	}
}

func TestFailedEditKeepsContent(t *testing.T) {
	dir := newTestDir(t)
	testrepo.RequireNoError(t, dir.Edit(t.Context(), Verdicts, func(string) (string, error) { return "first", nil }))

	expectedErr := errors.New("update failed")
	err := dir.Edit(t.Context(), Verdicts, func(string) (string, error) { return "second", expectedErr })
	if !errors.Is(err, expectedErr) {
		t.Errorf("error = %v, expected %v", err, expectedErr)
	}
	if content, err := dir.Read(Verdicts); err != nil || content != "first" {
		t.Errorf("content = %q, %v; expected %q", content, err, "first")
	}
}
