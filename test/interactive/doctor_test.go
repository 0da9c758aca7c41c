package interactive

import (
	"encoding/json/v2"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dent8/firewall"
	"dent8/internal/testrepo"
)

// A doctorCheck is one element of the field checks in the output of `dent8 doctor`.
type doctorCheck struct {
	Name    string `json:"name"`
	Verdict string `json:"verdict"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// A checkMatcher reports whether a check is the expected one.
type checkMatcher struct {
	verdict string
	name    string
	// details are commands, paths or values that the message or the fix must contain.
	details []string
}

func expectCheck(verdict, name string, details ...string) checkMatcher {
	return checkMatcher{verdict: verdict, name: name, details: details}
}

func (m checkMatcher) matchesCheck(check doctorCheck) bool {
	isMissing := func(detail string) bool { return !strings.Contains(check.Message+" "+check.Fix, detail) }
	return check.Verdict == m.verdict && check.Name == m.name && !slices.ContainsFunc(m.details, isMissing)
}

// snapshotFiles returns the content of every file in repo and its HOME, by path. A directory has empty content.
func snapshotFiles(repo *testrepo.Dir) map[string]string {
	contents := map[string]string{}
	err := filepath.WalkDir(repo.Join(".."), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		contents[path] = string(content)
		return err
	})
	testrepo.RequireNoError(repo.T, err)
	return contents
}

// assertDoctorChecks runs `dent8 doctor` and checks that it reports each of expected, modifies no file, and has a fix
// for exactly the checks that are not ok.
func assertDoctorChecks(repo *testrepo.Dir, exitCode int, expected ...checkMatcher) testrepo.Output {
	repo.T.Helper()
	initialFiles := snapshotFiles(repo)
	output := repo.ExecJSON("doctor").RequireExitCode(exitCode)
	if !maps.Equal(initialFiles, snapshotFiles(repo)) {
		repo.T.Error("doctor modified a file")
	}

	var checks []doctorCheck
	testrepo.RequireNoError(repo.T, json.Unmarshal([]byte(output.Field("checks")), &checks))
	for _, check := range checks {
		if (check.Verdict == "ok") != (check.Fix == "") {
			repo.T.Errorf("check %+v: expected a fix if and only if the verdict is not ok", check)
		}
	}
	for _, matcher := range expected {
		if !slices.ContainsFunc(checks, matcher.matchesCheck) {
			repo.T.Errorf("no check matches %+v\n%s", matcher, output)
		}
	}
	return output
}

// newSyncedClone returns a clone that has pushed its log and pin to origin.
func newSyncedClone(t *testing.T) (repo, origin *testrepo.Dir) {
	t.Parallel()
	origin = testrepo.Origin(t)
	repo = origin.Clone()
	repo.RunDent8("init")
	repo.Commit("Pin the log")
	repo.Git("push", "-q")
	repo.RunDent8("sync")
	return repo, origin
}

func getIssuerKeyPath(repo *testrepo.Dir) string {
	return filepath.Join(repo.Env.ConfigDir(), "issuer.key")
}

func TestDoctorDuringSetup(t *testing.T) {
	t.Parallel()
	directory := testrepo.New(t)
	assertDoctorChecks(directory, 0,
		expectCheck("ok", "git", directory.Git("version")),
		expectCheck("note", "log", "git init"))

	repo := testrepo.Origin(t).Clone()
	assertDoctorChecks(repo, 0,
		expectCheck("note", "log", "dent8 init"),
		expectCheck("ok", "remote", "origin"),
		expectCheck("note", "scanner"))

	repo.RunDent8("init")
	assertDoctorChecks(repo, 0,
		expectCheck("warning", "pin", "git commit"),
		expectCheck("warning", "unpushed", "dent8 sync"),
		expectCheck("ok", "identity", "source:human", "high"),
		expectCheck("warning", "keys", "rotate-source human"),
		expectCheck("warning", "founder", "issuer-add"))

	repo.Commit("Pin the log")
	repo.RunDent8("identity", "issuer-add", strings.Repeat("AB", 20), "--issuer-key", getIssuerKeyPath(repo))
	repo.RunDent8("sync")
	output := assertDoctorChecks(repo, 0,
		expectCheck("ok", "pin"),
		expectCheck("ok", "unpushed"),
		expectCheck("ok", "founder"))
	output.AssertFields(fields{"problems": 0, "warnings": 2})

	// The text output contains the summary and the fixes. Key paths are omitted for an agent.
	repo.RunDent8("doctor").
		AssertContains(output.Field("summary"), getIssuerKeyPath(repo)).
		AssertContains(output.CollectFields("checks.*.fix")...)
	repo.With(agentVariable).RunDent8("doctor").AssertNotContains(".key")
}

func TestDoctorInSecondClone(t *testing.T) {
	repo, origin := newSyncedClone(t)
	clone := origin.Clone()
	assertDoctorChecks(clone, 1, expectCheck("problem", "log", "dent8 sync"))

	clone.RunDent8("sync")
	repo.RunDent8("assert", "repo:app", "note", "x")
	repo.RunDent8("sync")
	assertDoctorChecks(clone, 0,
		expectCheck("note", "remote", "origin", "`dent8 sync`"),
		expectCheck("note", "identity", "identity request"))

	// Doctor counts the fetched fact without ingesting it.
	clone.Git("fetch", "-q")
	assertDoctorChecks(clone, 0, expectCheck("ok", "pack", "1 "))

	fingerprint := clone.RunJSON("identity", "request", "human").Field("fingerprint")
	assertDoctorChecks(clone, 0, expectCheck("note", "identity", fingerprint))

	clone.RunDent8("sync")
	repo.RunDent8("identity", "approve", fingerprint, "--max", "high", "--issuer-key", getIssuerKeyPath(repo))
	repo.RunDent8("identity", "revoke", "--key", fingerprint, "--issuer-key", getIssuerKeyPath(repo))
	clone.RunDent8("sync")
	assertDoctorChecks(clone, 1, expectCheck("problem", "identity", "revoked"))
}

func TestDoctorDetectsTampering(t *testing.T) {
	repo, origin := newSyncedClone(t)
	origin.Git("update-ref", firewall.Ref, firewall.Ref+"~")
	assertDoctorChecks(repo, 1, expectCheck("problem", "remote", "sync --restore"))

	repo.RunDent8("sync", "--restore")
	repo.Git("update-ref", firewall.Ref, firewall.Ref+"~")
	assertDoctorChecks(repo, 0, expectCheck("warning", "log", "dent8 verify"))

	repo.RunDent8("sync")
	unsignedCommit := repo.Git("commit-tree", "-p", firewall.Ref, "-m", "unsigned", firewall.Ref+"^{tree}")
	repo.Git("update-ref", firewall.Ref, unsignedCommit)
	assertDoctorChecks(repo, 1, expectCheck("problem", "log", "dent8 verify"))

	repo.Write(".dent8/config.toml", `log = "`+strings.Repeat("a", 40)+`"`)
	assertDoctorChecks(repo, 1, expectCheck("problem", "pin", "--rejoin"))

	repo.Write(".dent8/config.toml", "budgte = 1")
	assertDoctorChecks(repo, 1, expectCheck("warning", "config", "budgte"))
}

func TestDoctorTimesOutOnUnresponsiveRemote(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Git("remote", "add", "origin", testrepo.NewRepo(t, "--bare").Path)
	repo.Git("config", "remote.origin.uploadpack", "sleep 600; :")
	assertDoctorChecks(repo, 0, expectCheck("warning", "remote", "git ls-remote origin"))
}

func TestDoctorChecksKeysScannerAndBudget(t *testing.T) {
	repo := newInitializedRepo(t)
	var proposals strings.Builder
	for index := range 200 {
		fmt.Fprintf(&proposals, `{"subject":"repo:app","predicate":"note","value":"%080d"}`+"\n", index)
	}
	repo.Exec(proposals.String(), "dent8", "capture").RequireExitCode(0)
	assertDoctorChecks(withKeywordScanner(repo), 0,
		expectCheck("ok", "scanner"),
		expectCheck("warning", "pack", "9000"))

	missingPath := repo.Join("absent")
	assertDoctorChecks(repo.With("DENT8_CONTENT_CHECK="+missingPath), 1, expectCheck("problem", "scanner", "absent"))
	assertDoctorChecks(repo.With("DENT8_IDENTITY_KEY="+missingPath), 1, expectCheck("problem", "identity", "absent"))

	testrepo.RequireNoError(t, os.Remove(repo.Join(".git/dent8/index.db")))
	testrepo.RequireNoError(t, os.Chmod(getIssuerKeyPath(repo), 0o644))
	assertDoctorChecks(repo, 1, expectCheck("ok", "log"), expectCheck("problem", "keys", "chmod 600"))
}

func TestRotationResolvesUnencryptedKeyWarning(t *testing.T) {
	repo := newInitializedRepo(t)
	assertDoctorChecks(repo, 0, expectCheck("warning", "keys", "dent8 identity rotate-source human"))

	term := openTerminal(t, repo).enterLine("dent8 identity rotate-source human")
	term.enterSecret(newPassphrasePrompt, passphrase).enterSecret(repeatPassphrasePrompt, passphrase).requireExitCode(0)
	assertDoctorChecks(repo, 0, expectCheck("ok", "keys")).AssertNotContains("rotate-source")

	// In a terminal, doctor completes without a passphrase prompt.
	term.enterLine("dent8 doctor").requireExitCode(0)
}

func TestDoctorChecksHooks(t *testing.T) {
	repo := newInitializedRepo(t)
	assertDoctorChecks(repo, 0,
		expectCheck("note", "hooks", "hooks install"),
		expectCheck("note", "mcp", "hooks install"))

	repo.RunDent8("hooks", "install", "--git", "--agent", "claude-code")
	assertDoctorChecks(repo, 0,
		expectCheck("ok", "hooks", "pre-commit", "pre-push", "claude-code"),
		expectCheck("ok", "mcp", "claude-code"))

	repo.Write(".claude/settings.local.json", `{"disableAllHooks": true}`)
	assertDoctorChecks(repo, 1,
		expectCheck("problem", "hooks", "disableAllHooks"),
		expectCheck("ok", "mcp", "claude-code"))

	repo.RunDent8("hooks", "uninstall", "--agent", "claude-code")
	testrepo.RequireNoError(t, os.Chmod(repo.Join(".git/hooks/pre-commit"), 0o644))
	assertDoctorChecks(repo, 1, expectCheck("problem", "hooks", "pre-commit"), expectCheck("ok", "hooks", "pre-push"))
}
