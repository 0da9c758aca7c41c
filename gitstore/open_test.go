package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"dent8/internal/testrepo"
)

func TestOpenWithoutRepository(t *testing.T) {
	dir := testrepo.NewRepo(t)
	dir.Write("a/b/file", "")
	for _, variable := range []string{
		"GIT_CEILING_DIRECTORIES=" + dir.Path,
		"GIT_CEILING_DIRECTORIES=" + dir.Join("a"),
		"GIT_DIR=absent",
	} {
		_, err := Open(dir.Join("a/b"), dir.Env.With(variable))
		requireErrorIs(t, err, ErrNoRepository)
	}
	_, err := Open(dir.Path, dir.Env.With("GIT_CEILING_DIRECTORIES="+dir.Path))
	testrepo.RequireNoError(t, err)

	dir.Write("a/.git", "gitdir: ../removed\n")
	_, err = Open(dir.Join("a/b"), dir.Env)
	requireErrorIs(t, err, ErrNoRepository)
}

func TestOpenFromUnusualDirectories(t *testing.T) {
	dir := testrepo.Origin(t).Clone()
	requireEqual(t, openFixture(dir.At(".git/refs")).repo.WorkTree, dir.Path)

	testrepo.RequireNoError(t, os.Mkdir(dir.Join("src/.git"), 0o755)) // git skips an empty .git directory
	requireEqual(t, openFixture(dir.At("src")).repo.WorkTree, dir.Path)

	testrepo.RequireNoError(t, os.Symlink(dir.Join("src"), dir.Join("../link")))
	requireEqual(t, openFixture(dir.At("../link")).repo.WorkTree, dir.Path)

	dir.Write("../elsewhere/file", "")
	dir.Git("config", "core.worktree", "../../elsewhere")
	f := openFixture(dir)
	requireEqual(t, f.repo.WorkTree, dir.Join("../elsewhere"))
	requirePathsMatchGit(t, f)
}

func TestOpenRejectsRepositoriesThatGitRejects(t *testing.T) {
	dir := testrepo.NewRepo(t)
	dir.Git("config", "core.repositoryformatversion", "1")
	dir.Git("config", "extensions.future", "yes")
	_, err := Open(dir.Path, dir.Env)
	requireGitStderr(t, err, "future")

	dir.Write(".git/config", "[core\n")
	_, err = Open(dir.Path, dir.Env)
	requireGitStderr(t, err, "bad config")

	bare := testrepo.NewRepo(t, "--bare")
	bare.Git("config", "--global", "safe.bareRepository", "explicit")
	if err := bare.Command("git", "rev-parse").Run(); err != nil { // git 2.38 and later
		_, err = Open(bare.Path, bare.Env)
		requireErrorIs(t, err, errUntrustedRepository)
	}
}

func TestOpenRepositoryOfAnotherUser(t *testing.T) {
	dir := testrepo.NewRepo(t)
	if err := os.Chown(dir.Path, os.Geteuid()+1, -1); err != nil {
		// Only root can change the owner, so use git's test variable instead.
		repo := &Repo{env: dir.Env.With("GIT_TEST_ASSUME_DIFFERENT_OWNER=1")}
		requireErrorIs(t, repo.discoverWithGit(dir.Path), errUntrustedRepository)
		return
	}
	_, err := Open(dir.Path, dir.Env)
	requireErrorIs(t, err, errUntrustedRepository)

	dir.Git("config", "--global", "safe.directory", dir.Path)
	f := openFixture(dir)
	f.requireWalk(f.appendCommits("trusted", 1))
}

func TestListWorkTrees(t *testing.T) {
	dir := testrepo.Origin(t).Clone()
	for _, name := range []string{"a", "removed", "reused"} {
		dir.Git("worktree", "add", "-q", "../"+name)
	}
	testrepo.RequireNoError(t, os.RemoveAll(dir.Join("../removed")))
	testrepo.RequireNoError(t, os.RemoveAll(dir.Join("../reused")))
	dir.Git("init", "-q", "../reused")

	for _, start := range []*testrepo.Dir{dir, dir.At("../a")} {
		workTrees, err := openFixture(start).repo.ListWorkTrees()
		testrepo.RequireNoError(t, err)
		requireEqual(t, workTrees, []string{dir.Path, dir.Join("../a")})
	}
}

func TestCommandUsesRelativeIndexFile(t *testing.T) {
	dir := testrepo.Origin(t).Clone().With("GIT_INDEX_FILE=.git/next-index")
	dir.Git("add", "README.md")
	repo := openFixture(dir.At("src")).repo
	staged, err := repo.ListFiles(t.Context())
	testrepo.RequireNoError(t, err)
	requireEqual(t, staged, []string{"README.md"})

	_, err = repo.Output(t.Context(), "cat-file", "-t", "absent")
	requireGitStderr(t, err, "fatal: Not a valid object name")
	commandErr, _ := errors.AsType[*commandError](err)
	requireEqual(t, commandErr.subcommand, "cat-file")
	_, isExitErr := errors.AsType[*exec.ExitError](err)
	requireEqual(t, isExitErr, true)
}

func TestSharedRepositoryPermissionsMatchGit(t *testing.T) {
	if runtime.GOOS == "windows" {
		return // Windows has no permission bits
	}
	// readModes returns the mode of path and the permissions of its directory.
	readModes := func(path string) [2]fs.FileMode {
		file, err := os.Stat(path)
		testrepo.RequireNoError(t, err)
		directory, err := os.Stat(filepath.Dir(path))
		testrepo.RequireNoError(t, err)
		return [2]fs.FileMode{file.Mode(), directory.Mode().Perm()}
	}

	settings := []string{"", " = group", " = all", " = 0640", " = 0600", " = 1", " = false", " =", " = umask"}
	for _, setting := range settings {
		for _, configFile := range []string{".git/config", "../home/included"} {
			dir := testrepo.NewRepo(t)
			dir.Write("../home/.gitconfig", "[include]\npath = included\n")
			dir.Write(configFile, "[core]\nsharedRepository"+setting+"\n")
			f := openFixture(dir)
			commit := f.appendCommits("local", 1)[0].ID
			gitBlob := ID(dir.Run("content", "git", "hash-object", "-w", "--stdin"))
			dir.Git("update-ref", "refs/other/ref", string(commit))

			for path, gitPath := range map[string]string{
				f.repo.looseObjectPath(commit): f.repo.looseObjectPath(gitBlob),
				dir.Join(".git/" + logRef):     dir.Join(".git/refs/other/ref"),
			} {
				if readModes(path) != readModes(gitPath) {
					t.Errorf("%q in %s: %s has modes %v, expected %v",
						setting, configFile, path, readModes(path), readModes(gitPath))
				}
			}
		}
	}
}
