// Package check_test runs `dent8 check`, the git hooks and the CI templates through the dent8 binary.
package check_test

import (
	"path/filepath"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const (
	makefile   = "build:\n\tgo build ./...\n\ntest:\n\tgo test ./...\n\nlint:\n\tgo vet ./...\n"
	configPath = ".dent8/config.toml"
	logRef     = "refs/dent8/facts"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// newProject returns a repository with one high fact, test_command, that cites lines 4 and 5 of its Makefile.
func newProject(t testing.TB) *testrepo.Dir {
	repo := testrepo.NewRepo(t)
	repo.Write("Makefile", makefile)
	repo.RunDent8("init")
	repo.Commit("Start")
	repo.RunDent8("assert", "repo:app", "test_command", "make test", "--cite", "Makefile:4-5", "--as", "human")
	return repo
}

// addRemote pushes the main branch and the log of repo to a new bare repository, and returns that repository.
func addRemote(repo *testrepo.Dir) *testrepo.Dir {
	remote := testrepo.NewRepo(repo.T, "--bare")
	repo.Git("remote", "add", "origin", remote.Path)
	repo.Git("push", "-q", "-u", "origin", "main")
	repo.RunDent8("sync")
	return remote
}

func replaceInFile(repo *testrepo.Dir, path, oldText, newText string) {
	repo.T.Helper()
	content := repo.Read(path)
	if !strings.Contains(content, oldText) {
		repo.T.Fatalf("%s does not contain %q", path, oldText)
	}
	repo.Write(path, strings.Replace(content, oldText, newText, 1))
}

func editCitedLines(repo *testrepo.Dir) {
	replaceInFile(repo, "Makefile", "go test", "go test -race")
}

func getIssuerKeyPath(repo *testrepo.Dir) string {
	return filepath.Join(repo.Env.ConfigDir(), "issuer.key")
}

// copyIssuerKey copies the private issuer key to path in the work tree.
func copyIssuerKey(repo *testrepo.Dir, path string) {
	repo.Run("", "mkdir", "-p", filepath.Dir(path))
	repo.Run("", "cp", getIssuerKeyPath(repo), path)
}

func execGit(repo *testrepo.Dir, args ...string) testrepo.Output {
	return repo.Exec("", "git", args...)
}

// runCheck runs `dent8 check` with JSON output and accepts any exit code.
func runCheck(repo *testrepo.Dir, args ...string) testrepo.Output {
	return repo.ExecJSON(append([]string{"check"}, args...)...)
}

// assertCheckPasses requires exit code 0, and warnings of exactly the given classes.
func assertCheckPasses(t testing.TB, result testrepo.Output, warningClasses ...string) testrepo.Output {
	t.Helper()
	return result.RequireExitCode(0).AssertValues("details.*.class", warningClasses...)
}

// assertCheckFails requires exit code 1 and a failing finding of the given class.
func assertCheckFails(t testing.TB, result testrepo.Output, class string) testrepo.Output {
	t.Helper()
	return result.RequireExitCode(1).AssertElement("details", testrepo.Fields{"class": class, "fails": true})
}

// assertStagedCheckIsSilent checks that the pre-commit hook's command succeeds and prints nothing.
func assertStagedCheckIsSilent(repo *testrepo.Dir) {
	repo.T.Helper()
	assertEqual(repo.T, repo.RunDent8("check", "--staged").Stdout, "")
}

// findFixCommand returns the first fix command in result that starts with prefix.
func findFixCommand(t testing.TB, result testrepo.Output, prefix string) string {
	t.Helper()
	for _, command := range result.CollectFields("details.*.fixes.*.command") {
		if strings.HasPrefix(command, prefix) {
			return command
		}
	}
	t.Fatalf("no fix command starts with %q\n%s", prefix, result)
	return ""
}

// applyFix runs the first fix command in result that starts with prefix. The command must succeed.
func applyFix(repo *testrepo.Dir, result testrepo.Output, prefix string) {
	repo.T.Helper()
	repo.Run("", "sh", "-c", findFixCommand(repo.T, result, prefix))
}

func assertEqual(t testing.TB, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
