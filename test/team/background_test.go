package team

import (
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

// runStartHook runs the start hook with the background fetch enabled, and returns its stdout. It calls afterHook when
// the hook has exited, and then waits for every process that the hook started.
func runStartHook(clone *testrepo.Dir, afterHook func()) string {
	if runtime.GOOS == "windows" {
		testrepo.Skip(clone.T, "the test waits for an inherited file descriptor")
	}
	reader, writer, err := os.Pipe()
	testrepo.RequireNoError(clone.T, err)
	defer reader.Close()

	command := clone.With("DENT8_BACKGROUND_FETCH=").Command("dent8", "hook", "start", "--agent", "claude-code")
	command.Stdin = strings.NewReader(`{"source":"startup"}`)
	command.ExtraFiles = []*os.File{writer}
	stdout, hookErr := command.Output()
	_ = writer.Close()
	if afterHook != nil {
		afterHook()
	}

	_, err = io.ReadAll(reader) // returns when the last descendant exits
	testrepo.RequireNoError(clone.T, err)
	testrepo.RequireNoError(clone.T, hookErr)
	return string(stdout)
}

func TestStartHookJoinsPinnedLog(t *testing.T) {
	team := newTeam(t)
	team.publishFact("shared")
	clone := team.remote.Clone()

	// On a slow machine the join completes in the background.
	response := runStartHook(clone, nil)
	isDeferred := fsutil.Exists(clone.Join(".git/dent8/fetch-started"))
	if !isDeferred && !strings.Contains(response, "shared") {
		t.Errorf("the response %q is missing the fact", response)
	}
	clone.AssertPackValues("shared")
}

func TestStartHookFetchesInBackgroundAfterCodeFetch(t *testing.T) {
	team := newTeam(t)
	clone := team.addClone()
	clone.RunDent8("assert", "repo:app", "note", "local")
	team.publishFact("shared")
	remoteTip := readTip(team.remote)
	clone.Git("remote", "remove", "origin")
	clone.Git("remote", "add", "origin", team.remote.Path)
	clone.Git("pull", "-q", "origin", "main")

	// The remote responds only after the hook has exited.
	signalPath := clone.Join("../home/hook-exited")
	uploadPack := writeScript(clone, "../home/upload-pack",
		"until test -e "+signalPath+`; do sleep 0.05; done; exec git upload-pack "$@"`)
	clone.Git("config", "remote.origin.uploadpack", uploadPack)
	response := runStartHook(clone, func() { clone.Write("../home/hook-exited", "") })

	if !strings.Contains(response, "local") {
		t.Errorf("the response %q is missing the local fact", response)
	}
	clone.AssertPackValues("local", "shared")
	if readTip(team.remote) != remoteTip {
		t.Error("the background fetch pushed")
	}

	// The refspec is installed again, so a plain fetch needs no background fetch.
	team.publishFact("later")
	clone.Git("fetch", "-q")
	testrepo.RequireNoError(t, os.Remove(clone.Join(".git/dent8/fetch-started")))
	runStartHook(clone, nil)
	if fsutil.Exists(clone.Join(".git/dent8/fetch-started")) {
		t.Error("a background fetch started although the log was current")
	}
	clone.AssertPackValues("local", "shared", "later")
}
