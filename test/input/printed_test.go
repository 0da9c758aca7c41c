package input_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// supersedePattern matches the command that replaces a drifted fact.
const supersedePattern = `(?m): (dent8 .*supersede .*)$`

// findSubmatch returns the first group of pattern in text.
func findSubmatch(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no match for %s in:\n%s", pattern, text)
	}
	return match[1]
}

// runPrintedCommand runs, in directory, the shell command that is the first group of pattern in output.
func runPrintedCommand(t *testing.T, directory *testrepo.Dir, output testrepo.Output, pattern string) {
	t.Helper()
	command := findSubmatch(t, output.Stdout+output.Stderr, pattern)
	command = strings.NewReplacer("NEW_VALUE", "new", "VALUE", "new").Replace(command)
	directory.With("GIT_EDITOR=echo message >").Exec("", "sh", "-c", command).RequireExitCode(0)
}

func TestPrintedCommandsRunWhereTheyWerePrinted(t *testing.T) {
	for name, location := range map[string]struct {
		workingDirectory string
		flags            []string
	}{
		"subdirectory":   {workingDirectory: "sub dir/deep"},
		"directory flag": {workingDirectory: "..", flags: []string{"-C", "app/sub dir"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := testrepo.NewRepo(t)
			repo.Write("AGENTS.md", "- Run the tests before a commit.\n")
			repo.Write("my file.txt", "one\ntwo\n")
			repo.Write("sub dir/deep/keep.txt", "keep\n")
			repo.Commit("Start")

			directory := &testrepo.Dir{T: t, Path: repo.Join(location.workingDirectory), Env: repo.Env}
			run := func(args ...string) testrepo.Output {
				return directory.Exec("", "dent8", slices.Concat(location.flags, args)...)
			}

			runPrintedCommand(t, directory, run("init"), "`(dent8 [^`]*adopt --dry-run[^`]*)`")
			runPrintedCommand(t, directory, run("doctor"), `(git .*add .*)`)

			repo.RunDent8("assert", "repo:app", "first_line", "one", "--cite", "my file.txt#L1", "--as", "human")
			repo.RunDent8("export", "--target", "AGENTS.md")
			repo.Write("my file.txt", "changed\ntwo\n")
			runPrintedCommand(t, directory, run("check"), supersedePattern)
			runPrintedCommand(t, directory, run("check"), `(?m): (dent8 .*export .*)$`)
			repo.RunDent8("export", "--target", "AGENTS.md", "--check")

			repo.RunDent8("supersede", "repo:app", "first_line", "newer", "--as", "human")
			runPrintedCommand(t, directory, run("native", "reconcile"), "`(dent8 [^`]*export [^`]*)`")
			repo.RunDent8("export", "--target", "AGENTS.md", "--check")

			supersedeArgs := slices.Concat(location.flags, []string{"supersede", "repo:app", "first_line", "x"})
			refused := directory.With("CODEX_THREAD_ID=1").Exec("", "dent8", supersedeArgs...)
			runPrintedCommand(t, directory, refused, "`(dent8 [^`]*contradict[^`]*)`")
			if _, err := os.Stat(directory.Join(findSubmatch(t, refused.Stderr, `(\S*proposals.jsonl)`))); err != nil {
				t.Errorf("the hint names a queue that does not exist: %v", err)
			}

			runPrintedCommand(t, directory, run("review"), `\$ (.* keep .*)`)
			assertFields(t, repo.RunDent8("conflicts", "-ojson"), "count", "0")
		})
	}
}

func TestPreCommitFixRunsInTheUsersSubdirectory(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Commit("Start")
	repo.RunDent8("assert", "repo:app", "first_line", "one", "--cite", "a.txt:1", "--as", "human")
	repo.RunDent8("hooks", "install", "--git")
	repo.Write("a.txt", "changed\ntwo\nthree\n")

	directory := &testrepo.Dir{T: t, Path: repo.Join("sub/dir"), Env: repo.Env}
	runPrintedCommand(t, directory, directory.Exec("", "git", "commit", "-am", "Change"), supersedePattern)
	assertFields(t, repo.RunDent8("explain", "repo:app", "first_line", "-ojson"), "citations.0.path", "a.txt")
}

func TestDisputeInMultiValuedStream(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "gotcha", "The tests need Redis", "--as", "human")
	repo.RunDent8("assert", "repo:app", "gotcha", "Builds need 8 GB", "--as", "human")

	// The first dispute follows the start hook's instructions. The second omits the ID, and a person supplies it.
	pack := repo.Exec("{}", "dent8", "hook", "start").Stdout
	key := findSubmatch(t, pack, `"op\\?": \\?"contradict.*?"(\w+)\\?": `)
	factID := findSubmatch(t, pack, `Redis \[(\w+)\]`)
	const dispute = `{"op":"contradict","subject":"repo:app","predicate":"gotcha",`
	repo.Write(queuePath, dispute+`"value":"No Redis","`+key+`":"`+factID+`"}`+"\n"+dispute+`"value":"4 GB suffice"}`)
	repo.RunDent8("hook", "flush")
	assertFields(t, repo.RunDent8("conflicts", "-ojson"), "count", "1")

	listing := repo.RunDent8("review")
	number := findSubmatch(t, listing.Stdout, `(\d) +"Builds need`)
	runPrintedCommand(t, repo, listing, `\$ (dent8 review accept \w+ `+number+` .*)`)
	assertFields(t, repo.RunDent8("conflicts", "-ojson"), "count", "2")
}
