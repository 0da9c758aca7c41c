package mcp

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"dent8/internal/testrepo"
)

// installNodeModules returns the node_modules directory for the lock file: DENT8_TEST_NODE_MODULES if set, otherwise
// a cached installation, which it creates if necessary.
func installNodeModules(t *testing.T) string {
	if directory := os.Getenv("DENT8_TEST_NODE_MODULES"); directory != "" {
		return directory
	}

	lockFile, err := os.ReadFile("testdata/client/package-lock.json")
	testrepo.RequireNoError(t, err)
	cacheDirectory, err := os.UserCacheDir()
	if err != nil {
		cacheDirectory = t.TempDir()
	}
	cacheKey := fmt.Sprintf("node_modules-%.8x", sha256.Sum256(lockFile))
	modulesDirectory := filepath.Join(cacheDirectory, "dent8-test", cacheKey)
	if _, err := os.Stat(modulesDirectory); err == nil {
		return modulesDirectory
	}

	testrepo.RequireProgram(t, "npm")
	testrepo.RequireNoError(t, os.MkdirAll(filepath.Dir(modulesDirectory), 0o755))
	installDirectory, err := os.MkdirTemp(filepath.Dir(modulesDirectory), "install")
	testrepo.RequireNoError(t, err)
	defer os.RemoveAll(installDirectory)
	testrepo.RequireNoError(t, os.CopyFS(installDirectory, os.DirFS("testdata/client")))

	npm := exec.Command("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund",
		"--fetch-retries=0", "--fetch-timeout=20000")
	npm.Dir = installDirectory
	if output, err := npm.CombinedOutput(); err != nil {
		testrepo.Skip(t, fmt.Sprintf("needs the npm registry: %v\n%s", err, output))
	}

	// The rename fails if a concurrent test run has already created the directory.
	_ = os.Rename(filepath.Join(installDirectory, "node_modules"), modulesDirectory)
	return modulesDirectory
}

func TestTypeScriptSDKClient(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "node")
	directory := t.TempDir()
	testrepo.RequireNoError(t, os.CopyFS(directory, os.DirFS("testdata/client")))
	testrepo.RequireNoError(t, os.Symlink(installNodeModules(t), filepath.Join(directory, "node_modules")))

	for _, subcommand := range []string{"serve", "proxy"} {
		t.Run(subcommand, func(t *testing.T) {
			t.Parallel()
			repo := newRepoWithHumanFact(t)
			if subcommand == "proxy" {
				repo = repo.With(startDaemon(repo))
			}
			repo.Exec("", "node", "--preserve-symlinks", filepath.Join(directory, "client.mjs"), subcommand).
				RequireExitCode(0).AssertContains("done")
		})
	}
}
