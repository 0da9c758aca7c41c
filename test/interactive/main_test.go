// Package interactive tests dent8 in a real terminal (tmux) and its report in a real browser (Chromium).
package interactive

import (
	"os"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const agentVariable = "CODEX_THREAD_ID=1"

type fields = testrepo.Fields

func TestMain(m *testing.M) { testrepo.Main(m) }

// newShortTempDir returns a temporary directory with a path that is short enough to contain a socket.
func newShortTempDir(t *testing.T) string {
	directory, err := os.MkdirTemp("", "d8")
	testrepo.RequireNoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(directory) })
	return directory
}

// newInitializedRepo marks t as parallel and returns a repository whose keys have no passphrase.
func newInitializedRepo(t *testing.T) *testrepo.Dir {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.RunDent8("init")
	return repo
}

// withKeywordScanner returns repo with a scanner that rejects the word POISON and flags the word ODD.
func withKeywordScanner(repo *testrepo.Dir) *testrepo.Dir {
	return repo.With("DENT8_CONTENT_CHECK=" + repo.Write("../scanner", `#!/bin/sh
case $(cat) in
*POISON*) echo '{"verdict":"reject","reason":"contains POISON"}' ;;
*ODD*) echo '{"verdict":"taint","reason":"unusual wording"}' ;;
*) echo '{"verdict":"allow"}' ;;
esac
`))
}

// addToInbox captures proposals, all of which must fail and go to the inbox.
func addToInbox(repo *testrepo.Dir, proposals ...string) {
	repo.T.Helper()
	repo.Write(".dent8/proposals.jsonl", strings.Join(proposals, "\n")+"\n")
	repo.ExecJSON("capture", ".dent8/proposals.jsonl", "--consume").AssertFields(fields{"inboxed": len(proposals)})
}

// assertBelieved checks that `repo:app predicate` has an active, unflagged fact. It returns the explain output.
func assertBelieved(repo *testrepo.Dir, predicate, value, authority string) testrepo.Output {
	repo.T.Helper()
	return repo.RunJSON("explain", "repo:app", predicate).AssertFields(fields{
		"value.text": value,
		"authority":  authority,
		"lifecycle":  "Active",
		"flags":      "[]",
	})
}
