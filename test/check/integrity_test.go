package check_test

import (
	"fmt"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestInvalidArguments(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	for _, flags := range []string{
		"--staged --base main", "--base nowhere", "--base=", "--base=--all",
		"--format xml", "--format github", "--accept-pin abc",
	} {
		repo.RequireErrorCode("invalid-argument", strings.Fields("check "+flags)...)
	}
}

// checkPullRequest runs the check as CI does for a pull request against main.
func checkPullRequest(clone *testrepo.Dir, flags ...string) testrepo.Output {
	return runCheck(clone, append([]string{"--fetch", "--base", "origin/main"}, flags...)...)
}

func TestRepositoryWithoutPinPasses(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.Write("README", "hello\n")
	repo.Git("add", "-A")
	assertStagedCheckIsSilent(repo)
	repo.Commit("Start")
	assertCheckPasses(t, runCheck(repo, "--fetch"), "MISSING-LOG")

	// The first pin can be merged before its log is pushed.
	remote := testrepo.NewRepo(t, "--bare")
	repo.Git("switch", "-qc", "topic")
	logID := repo.RunJSON("init").Field("log")
	repo.Commit("Add dent8")
	repo.Git("remote", "add", "origin", remote.Path)
	repo.Git("push", "-q", "origin", "main", "topic")
	runner := remote.Clone("-b", "topic")
	result := assertCheckPasses(t, checkPullRequest(runner), "CONFIG", "MISSING-LOG")
	result.AssertFinding("CONFIG", logID).AssertFinding("MISSING-LOG", "origin")

	repo.RunDent8("sync")
	assertCheckPasses(t, checkPullRequest(runner), "CONFIG")
}

func TestMissingLogFailsExceptForCommitInNewClone(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	clone := remote.Clone()
	assertCheckFails(t, runCheck(clone), "MISSING-LOG").AssertFinding("MISSING-LOG", "dent8 sync")
	assertCheckFails(t, runCheck(clone, "--base", "HEAD"), "MISSING-LOG")
	assertCheckPasses(t, runCheck(clone, "--staged"), "MISSING-LOG")

	copyIssuerKey(repo, clone.Join("key"))
	clone.Git("add", "key")
	assertCheckFails(t, runCheck(clone, "--staged"), "PRIVATE-KEY")

	remote.Git("update-ref", "-d", logRef)
	assertCheckFails(t, runCheck(remote.Clone(), "--fetch"), "MISSING-LOG").AssertFinding("MISSING-LOG", "origin")
}

func TestTamperingFailsUntilAcknowledged(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	tip := repo.Git("rev-parse", logRef)
	assertCheckPasses(t, runCheck(repo))
	assertEqual(t, repo.Git("rev-parse", logRef), tip)

	unsignedCommit := repo.Git("commit-tree", "-p", tip, "-m", "junk", tip+"^{tree}")
	repo.Git("update-ref", logRef, unsignedCommit)
	assertCheckFails(t, runCheck(repo), "SIGNATURE").AssertFinding("SIGNATURE", unsignedCommit)
	repo.RunDent8("verify", "--acknowledge", unsignedCommit, "--issuer-key", getIssuerKeyPath(repo), "--yes")
	assertCheckPasses(t, runCheck(repo))

	repo.Git("update-ref", logRef, tip)
	result := assertCheckFails(t, runCheck(repo, "--staged"), "ROLLBACK")
	repo.Exec("", "sh", "-c", findFixCommand(t, result, "dent8 verify"))
	assertCheckPasses(t, runCheck(repo))
}

func TestVoidEventIsOnlyWarning(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.Write("AGENTS.md", formatManagedBlock(formatReceipt(repo, "test_command")))
	repo.Commit("Export")

	repo.RunDent8("identity", "revoke", "--source", "source:human", "--all", "--yes",
		"--issuer-key", getIssuerKeyPath(repo))

	assertCheckPasses(t, runCheck(repo), "ENTITLEMENT", "OUTDATED").AssertFinding("OUTDATED", "void")
}

func TestConfigOfBaseApplies(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	initialConfig := repo.Read(configPath)
	checkpoint := repo.Git("rev-parse", logRef)
	repo.Write(configPath, fmt.Sprintf("%scheckpoint = %q\nfail_on = [\"drift\"]\n", initialConfig, checkpoint))
	repo.Commit("Tighten")

	repo.Git("switch", "-qc", "topic")
	repo.Write(configPath, initialConfig)
	editCitedLines(repo)
	repo.Commit("Loosen")
	result := assertCheckFails(t, runCheck(repo, "--base", "main"), "DRIFTED")
	result.AssertFinding("CONFIG", "checkpoint", checkpoint).AssertFinding("CONFIG", "fail_on", "drift")

	repo.Git("push", "-q", "origin", "main", "topic")
	remote.Git("update-ref", logRef, logRef+"~")
	assertCheckFails(t, checkPullRequest(remote.Clone("-b", "topic")), "ROLLBACK")

	unknownCommit := strings.Repeat("1", 40)
	repo.Write(configPath, fmt.Sprintf("%scheckpoint = %q\n", initialConfig, unknownCommit))
	repo.Commit("Set an unknown checkpoint")
	assertCheckFails(t, runCheck(repo, "--base", "HEAD~"), "ROLLBACK").AssertFinding("ROLLBACK", unknownCommit[:8])
}

func TestPinChangeRequiresAcceptPinOnceLogIsReplaced(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.Write("AGENTS.md", formatManagedBlock(formatReceipt(repo, "test_command")))
	repo.Commit("Export")
	remote := addRemote(repo)
	cloneTopic := func() *testrepo.Dir { return remote.Clone("-b", "topic") }

	repo.Git("switch", "-qc", "topic")
	logID := repo.RunJSON("init", "--refound", "--issuer-key", getIssuerKeyPath(repo)).Field("log")
	repo.Commit("Refound")
	repo.Git("push", "-q", "origin", "topic")
	checkPullRequest(cloneTopic()).RequireExitCode(0).AssertFinding("CONFIG", logID)

	repo.Git("push", "-qf", "origin", logRef+":"+logRef)
	assertCheckFails(t, checkPullRequest(cloneTopic()), "LOG-MISMATCH")
	syncedClone := cloneTopic()
	syncedClone.RunDent8("sync")
	assertCheckFails(t, checkPullRequest(syncedClone), "LOG-MISMATCH")
	assertCheckFails(t, checkPullRequest(cloneTopic(), "--accept-pin", strings.Repeat("1", 40)), "LOG-MISMATCH")
	checkPullRequest(cloneTopic(), "--accept-pin", logID).RequireExitCode(0).AssertFinding("CONFIG", logID)

	// The receipt has the fact ID of the previous log.
	assertCheckPasses(t, runCheck(syncedClone), "OUTDATED")
}

func TestTrackedPrivateKeyFails(t *testing.T) {
	t.Parallel()
	const keyPath = "notes/[a] key.txt"
	repo := newProject(t)
	repo.Git("switch", "-qc", "topic")
	copyIssuerKey(repo, keyPath)
	assertCheckPasses(t, runCheck(repo))

	repo.Git("add", "-A")
	result := assertCheckFails(t, runCheck(repo), "PRIVATE-KEY")
	result.AssertElement("details", testrepo.Fields{"file": keyPath, "line": 1})
	applyFix(repo, assertCheckFails(t, runCheck(repo, "--staged"), "PRIVATE-KEY"), "git reset")
	assertCheckPasses(t, runCheck(repo, "--staged"))

	repo.Commit("Add the key")
	assertCheckFails(t, runCheck(repo, "--base", "main"), "PRIVATE-KEY")
	repo.Git("rm", "-qr", "notes")
	assertCheckPasses(t, runCheck(repo, "--staged"))

	// The key is still in an earlier commit of the branch.
	repo.Commit("Remove the key")
	assertCheckFails(t, runCheck(repo, "--base", "main"), "PRIVATE-KEY").AssertFinding("PRIVATE-KEY", keyPath)
}
