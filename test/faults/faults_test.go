//go:build unix

// Package faults runs the dent8 binary under kills, concurrency, full disks, corruption and invalid input. The runs
// are short and seeded. The build tag stress makes them long, and adds tests that require more than Go and git.
package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const (
	logRef    = "refs/dent8/facts"
	queuePath = ".dent8/proposals.jsonl"
	indexPath = ".git/dent8/index.db"
	// initialValue is the value of "repo:app owner" in a new fixture.
	initialValue = "platform team"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// selectCount returns stressCount under the stress tag. Otherwise it returns defaultCount, halved under -race.
func selectCount(defaultCount, stressCount int) int {
	switch {
	case isStressRun:
		return stressCount
	case testrepo.IsRaceEnabled():
		return defaultCount / 2
	default:
		return defaultCount
	}
}

// newInitializedRepo returns a repository whose log has one fact.
func newInitializedRepo(t *testing.T) *testrepo.Dir {
	repo := testrepo.NewRepo(t)
	repo.RunDent8("init")
	repo.RunDent8("assert", "repo:app", "owner", initialValue)
	return repo
}

// newClonePair returns two clones that share a log with one fact.
func newClonePair(t *testing.T) (repo, teammate *testrepo.Dir) {
	origin := testrepo.Origin(t)
	repo = origin.Clone()
	teammate = origin.Clone()
	repo.RunDent8("init")
	repo.RunDent8("assert", "repo:app", "owner", initialValue)
	repo.RunDent8("sync")
	teammate.RunDent8("init")
	return repo, teammate
}

// formatMarker returns a string such as "<line 1>" that [countMarkers] finds in the log.
func formatMarker(parts ...any) string {
	return "<" + strings.TrimSpace(fmt.Sprintln(parts...)) + ">"
}

// countMarkers counts the occurrences of each marker in the log. It uses git, so it does not depend on the index.
func countMarkers(repo *testrepo.Dir) map[string]int {
	commitBodies := repo.Git("log", "--format=%b", logRef)
	counts := map[string]int{}
	for _, match := range regexp.MustCompile(`"<[a-z0-9 ]+>"`).FindAllString(commitBodies, -1) {
		counts[strings.Trim(match, `"`)]++
	}
	return counts
}

func assertLoggedOnce(repo *testrepo.Dir, markers ...string) {
	repo.T.Helper()
	counts := countMarkers(repo)
	for _, marker := range markers {
		if counts[marker] != 1 {
			repo.T.Errorf("the log contains %s %d times, expected once", marker, counts[marker])
		}
	}
}

// formatProposal returns a queue line that adds an event each time it is applied. The parity of index selects the
// operation.
func formatProposal(index int, marker string) string {
	if index%2 == 0 {
		return `{"op":"supersede","subject":"repo:app","predicate":"owner","value":"` + marker + `"}` + "\n"
	}
	return `{"op":"used_in_decision","subject":"repo:app","predicate":"owner","decision":"` + marker + `"}` + "\n"
}

// enqueueProposals appends count proposals to the queue, and returns their markers. It is safe in any goroutine.
func enqueueProposals(repo *testrepo.Dir, count int, label ...any) []string {
	var markers []string
	for i := range count {
		marker := formatMarker(append(label, i)...)
		if err := appendToFile(repo.Join(queuePath), formatProposal(i, marker)); err != nil {
			repo.T.Error(err)
		}
		markers = append(markers, marker)
	}
	return markers
}

// appendToFile opens, writes and closes path, as the shell operator >> does.
func appendToFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()

	_, err = file.WriteString(text)
	return err
}

// drainQueue consumes the queue, and checks that no claim file remains.
func drainQueue(repo *testrepo.Dir) {
	repo.T.Helper()
	repo.RunDent8("capture", "--consume", queuePath)
	if runtime.GOOS != "linux" {
		return // without file leases, a claim is kept for one minute
	}
	if claims, _ := filepath.Glob(repo.Join(".dent8/.*.claim")); len(claims) > 0 {
		repo.T.Errorf("claim files remain: %s", claims)
	}
}

// withScanner returns repo with a content scanner that runs shellCommand and then allows the fact.
func withScanner(repo *testrepo.Dir, shellCommand string) *testrepo.Dir {
	script := "#!/bin/sh\ncat >/dev/null\n" + shellCommand + "\necho '{\"verdict\":\"allow\"}'\n"
	return repo.With("DENT8_CONTENT_CHECK=" + repo.Write("../scan", script))
}

// assertLogValid checks the log, the index and the git objects.
func assertLogValid(repo *testrepo.Dir) {
	repo.T.Helper()
	repo.RunJSON("verify").AssertFields(testrepo.Fields{"findings.#": 0})
	fsck := repo.Exec("", "git", "fsck", "--strict", "--no-dangling").RequireExitCode(0)
	fsck.AssertNotContains("error", "warning", "garbage")
}

// runWithUlimit runs dent8 after calling the shell's ulimit with ulimitFlags.
func runWithUlimit(repo *testrepo.Dir, ulimitFlags string, args ...string) testrepo.Output {
	repo.T.Helper()
	script := "ulimit " + ulimitFlags + ` && exec dent8 "$@"`
	return repo.Exec("", "sh", append([]string{"-c", script, "sh"}, args...)...)
}

// runWithMemoryLimit runs dent8 with a soft data limit of 256 MiB. Under -race it sets no limit, because the race
// detector's shadow memory alone exceeds it.
func runWithMemoryLimit(repo *testrepo.Dir, args ...string) testrepo.Output {
	repo.T.Helper()
	if testrepo.IsRaceEnabled() {
		return repo.Exec("", "dent8", args...)
	}
	return runWithUlimit(repo, "-S -d 262144", args...)
}
