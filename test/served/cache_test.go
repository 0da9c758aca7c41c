package served_test

import (
	"os"
	"strings"
	"sync"
	"testing"

	"dent8/internal/testrepo"
)

// The reftable checkout changes PATH, so this test is not parallel.
func TestRulesInOtherKindsOfCheckout(t *testing.T) {
	checkouts := testrepo.Checkouts()
	for _, name := range []string{
		"linked worktree", "worktree of a bare repository", "no commits", "detached HEAD", "tree:0",
		"reftable", "SHA-256",
	} {
		t.Run(name, func(t *testing.T) {
			repo := checkouts[name](t)
			repo.RunDent8("init")
			output := repo.RunJSON("search", "deploy").AssertFields(fields{"rules.#": 0})
			if output.Stderr != "" {
				t.Errorf("unexpected warning: %s", output.Stderr)
			}

			commitRules(repo)
			repo.RunJSON("search", "deploy").AssertValues("rules.*.file", listAllFiles()...)
		})
	}
}

func TestDamagedCacheIsReplaced(t *testing.T) {
	t.Parallel()
	repo := newRepoWithRules(t)
	expected := repo.RunDent8("search", "deploy").Stdout
	cache := repo.Read(cachePath)

	for name, damaged := range map[string]string{
		"empty":        "",
		"truncated":    cache[:len(cache)/2],
		"commit":       "x" + cache[1:],
		"rule text":    strings.ReplaceAll(cache, "Friday", "Monday"),
		"other format": strings.Repeat("\xff", len(cache)),
	} {
		repo.Write(cachePath, damaged)
		if output := repo.RunDent8("search", "deploy"); output.Stdout != expected || output.Stderr != "" {
			t.Errorf("%s: the output is %s", name, output)
		}
		if len(repo.Read(cachePath)) != len(cache) || repo.Read(cachePath) == damaged {
			t.Errorf("%s: the cache was not rebuilt", name)
		}
	}
}

func TestUnwritableCacheStillServesRules(t *testing.T) {
	t.Parallel()
	repo := newRepoWithRules(t)

	// Unlike a permission, a directory also prevents root from writing the file.
	testrepo.RequireNoError(t, os.MkdirAll(repo.Join(cachePath+"/entry"), 0o777))
	repo.RunJSON("search", "deploy").AssertValues("rules.*.file", listAllFiles()...)
}

func TestConcurrentReadersOfAColdCache(t *testing.T) {
	t.Parallel()
	repo := newRepoWithRules(t)

	outputs := make([]testrepo.Output, 6)
	var readers sync.WaitGroup
	for index := range outputs {
		readers.Go(func() { outputs[index] = repo.ExecJSON("search", "deploy") })
	}
	readers.Wait()

	for _, output := range outputs {
		output.RequireExitCode(0).AssertValues("rules.*.file", listAllFiles()...)
	}
}
