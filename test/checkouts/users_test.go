//go:build unix

package checkouts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// These IDs need no entry in the user database.
const (
	sharedGID = 61000
	firstUID  = 61001
	secondUID = 61002
)

// A userShell runs a shell command as one user.
type userShell func(command string) testrepo.Output

// newUserShell returns a shell in repo for the user uid, with a separate HOME and umask 077.
func newUserShell(repo *testrepo.Dir, uid int) userShell {
	t := repo.T
	if os.Geteuid() != 0 {
		testrepo.Skip(t, "requires root to run commands as other users")
	}
	testrepo.RequireProgram(t, "setpriv")

	root := filepath.Dir(repo.Path)
	home := filepath.Join(root, fmt.Sprint("home-", uid))
	binaryPath, err := exec.LookPath("dent8")
	testrepo.RequireNoError(t, err)
	repo.Run("", "mkdir", home)
	repo.Run("", "cp", binaryPath, home)
	repo.Run("", "chmod", "755", root, filepath.Dir(root))
	repo.Run("", "chown", "-R", fmt.Sprint(uid, ":", sharedGID), home)

	// The directories for race reports and coverage counters are not writable by this user. A data race is then
	// reported on stderr, and changes the exit code.
	userRepo := repo.With("HOME="+home, "PATH="+home+":"+repo.Env.Get("PATH"),
		"GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+home)
	return func(command string) testrepo.Output {
		t.Helper()
		return userRepo.Exec("", "setpriv", fmt.Sprint("--reuid=", uid), fmt.Sprint("--regid=", sharedGID),
			"--clear-groups", "sh", "-ec", "umask 077; "+command)
	}
}

func TestRepositoryWithUntrustedOwnerIsRejected(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.RunDent8("init")
	repo.RunDent8("assert", "repo:app", "note", "untrusted value")
	scannerPath := repo.Write("scan", "#!/bin/sh\ntouch ~/ran\n")
	repo.Write(".git/dent8/config.toml", fmt.Sprintf("[scanner]\ncommand = [%q]\n", scannerPath))
	runAsUser := newUserShell(repo, secondUID)

	for _, command := range []string{"init", "context", "verify", "sync", "assert repo:app note mine"} {
		output := runAsUser("dent8 " + command).RequireExitCode(3)
		output.AssertContains("safe.directory").AssertNotContains("untrusted value")
	}
	runAsUser("test -e ~/ran").RequireExitCode(1)

	runAsUser(`git config --global safe.directory "$(pwd -P)"`).RequireExitCode(0)
	runAsUser("dent8 context").RequireExitCode(0).AssertContains("untrusted value")
}

func TestTwoUsersShareRepository(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t, "--shared=group")
	repo.Git("init", "-q", "--bare", "--shared=group", "../origin")
	repo.Git("remote", "add", "origin", repo.Join("../origin"))
	repo.Run("", "chmod", "2775", ".")
	shells := []userShell{newUserShell(repo, firstUID), newUserShell(repo, secondUID)}
	repo.Run("", "chown", "-R", fmt.Sprint(firstUID, ":", sharedGID), ".", "../origin")
	for _, runAsUser := range shells {
		runAsUser("git config --global safe.directory '*'").RequireExitCode(0)
	}
	// Files in the work tree follow the umask, as those that git creates do.
	shells[0]("umask 007; dent8 init").RequireExitCode(0)

	for round := range 4 {
		runAsWriter := shells[round%2]
		runAsReader := shells[(round+1)%2]
		assertedNote := fmt.Sprint("asserted-", round)
		queuedNote := fmt.Sprint("queued-", round)

		if output := runAsWriter("dent8 assert repo:app note " + assertedNote).RequireExitCode(0); output.Stderr != "" {
			t.Errorf("expected no warning\n%s", output)
		}
		runAsWriter("echo '" + formatNoteProposal(queuedNote) + "' >> .dent8/proposals.jsonl").RequireExitCode(0)
		result := runAsReader("dent8 capture --consume .dent8/proposals.jsonl -o json").RequireExitCode(0)
		result.AssertFields(testrepo.Fields{"accepted": 1})
		runAsWriter("dent8 sync; git gc -q").RequireExitCode(0)
		runAsReader("dent8 context").RequireExitCode(0).AssertContains(assertedNote, queuedNote)
	}

	// The second user has no access to the first user's key.
	rejection := shells[1]("dent8 assert repo:app database mysql --as human -o json").RequireExitCode(1)
	rejection.AssertFields(testrepo.Fields{"code": "identity-rejected"})
	shells[1]("dent8 verify; git fsck --strict").RequireExitCode(0)
}

func TestReadOnlyGitDirectory(t *testing.T) {
	t.Parallel()
	for name, setupCommand := range map[string]string{
		"valid index":   "true",
		"missing index": "rm .git/dent8/index.db",
		"corrupt index": "echo garbage > .git/dent8/index.db",
		"no state":      "rm -r .git/dent8 .git/dent8-refs",
		"only a tracking ref": strings.Join([]string{
			"git update-ref refs/dent8-remotes/origin/facts " + logRef,
			"git update-ref -d " + logRef,
			"rm -r .git/dent8",
		}, "; "),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := testrepo.NewRepo(t)
			runAsUser := func(command string) testrepo.Output { return repo.Exec("", "sh", "-ec", command) }
			if os.Geteuid() == 0 { // root ignores file modes
				runAsUser = newUserShell(repo, firstUID)
				repo.Run("", "chown", "-R", fmt.Sprint(firstUID), ".")
			}
			runAsUser("dent8 init; dent8 assert repo:app note 'stored value'").RequireExitCode(0)
			runAsUser(setupCommand + "; chmod -R a-w .git").RequireExitCode(0)
			defer repo.Run("", "chmod", "-R", "u+w", ".git")

			for _, command := range []string{"context", "facts", "log", "explain repo:app note", "replay repo:app note"} {
				runAsUser("dent8 " + command).RequireExitCode(0).AssertContains("stored value")
			}
			runAsUser("dent8 verify").RequireExitCode(0)

			failure := runAsUser("dent8 assert repo:app note other -o json").RequireExitCode(3)
			failure.AssertFields(testrepo.Fields{"code": "store-unavailable"}).AssertContains(os.ErrPermission.Error())
		})
	}
}
