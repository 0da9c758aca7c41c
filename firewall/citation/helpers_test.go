package citation_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/internal/testrepo"
)

// makefile has the test target on lines 4 and 5.
const makefile = "build:\n\tgo build ./...\n\ntest:\n\tgo test ./...\n\nclean:\n\trm -rf bin\n"

type openFunc = func(*gitstore.Repo) *citation.Checkout

// fileContents maps paths to content.
type fileContents = map[string]string

func newRepoWithMakefile(t testing.TB) *testrepo.Dir {
	dir := testrepo.NewRepo(t)
	dir.Write("Makefile", makefile)
	dir.Write(".gitignore", ".env\n/out/\n")
	dir.Commit("start")
	return dir
}

func openCheckout(dir *testrepo.Dir, open openFunc) *citation.Checkout {
	repo, err := gitstore.Open(dir.Path, dir.Env)
	testrepo.RequireNoError(dir.T, err)

	checkout := open(repo)
	dir.T.Cleanup(checkout.Close)
	return checkout
}

func openWorkTree(dir *testrepo.Dir) *citation.Checkout {
	return openCheckout(dir, citation.OpenWorkTree)
}

func openStaged(dir *testrepo.Dir) *citation.Checkout {
	return openCheckout(dir, citation.OpenStaged)
}

func openCommit(dir *testrepo.Dir, revision string) *citation.Checkout {
	return openCheckout(dir, func(repo *gitstore.Repo) *citation.Checkout {
		return citation.OpenCommit(repo, revision)
	})
}

func createCitation(dir *testrepo.Dir, spec string) fact.Citation {
	dir.T.Helper()
	cited, err := openWorkTree(dir).Cite(dir.T.Context(), "", spec)
	testrepo.RequireNoError(dir.T, err)
	return cited
}

// assertStatus checks cited. expected is its location, followed by the reason if it does not match.
func assertStatus(t testing.TB, checkout *citation.Checkout, cited fact.Citation, expected string) {
	t.Helper()
	status := checkout.Check(t.Context(), cited)
	actual := strings.TrimSpace(status.Location() + " " + status.Reason)
	if actual != expected || status.Matches != (status.Reason == "") {
		t.Errorf("Check(%s) = %q (Matches: %v), expected %q", cited, actual, status.Matches, expected)
	}
}

// replaceMakefile deletes the Makefile and writes files.
func replaceMakefile(dir *testrepo.Dir, files fileContents) {
	testrepo.RequireNoError(dir.T, os.Remove(dir.Join("Makefile")))
	for name, content := range files {
		dir.Write(name, content)
	}
}

// editMakefile returns makefile with the given pairs of old and new strings replaced.
func editMakefile(replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace(makefile)
}

func createSymlink(dir *testrepo.Dir, name, target string) {
	if err := os.Symlink(target, dir.Join(name)); err != nil {
		testrepo.Skip(dir.T, "symbolic links are unavailable: "+err.Error())
	}
}

// traceGitProcesses enables GIT_TRACE in dir, and returns a function that counts the git processes started so far.
func traceGitProcesses(dir *testrepo.Dir) func() int {
	tracePath := filepath.Join(dir.T.TempDir(), "trace")
	dir.Env = dir.Env.With("GIT_TRACE=" + tracePath)
	return func() int {
		trace, _ := os.ReadFile(tracePath)
		return strings.Count(string(trace), "built-in: git")
	}
}

// openCachedWorkTree returns a view whose results are saved for the next such view when it is closed.
func openCachedWorkTree(dir *testrepo.Dir) *citation.Checkout {
	checkout := openWorkTree(dir)
	checkout.UseCacheFile(dir.Join(".git/citations"))
	return checkout
}
