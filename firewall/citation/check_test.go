package citation_test

import (
	"fmt"
	"strings"
	"testing"

	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/internal/testrepo"
)

func TestCheckInWorkTreeIndexAndCommit(t *testing.T) {
	tests := map[string]struct {
		spec     string
		files    fileContents
		expected string
	}{
		"unchanged": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": makefile},
			expected: "Makefile:4-5",
		},
		"lines inserted above": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": "# a\n# b\n" + makefile},
			expected: "Makefile:6-7",
		},
		"moved to the top": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": "test:\n\tgo test ./..."},
			expected: "Makefile:1-2",
		},
		"saved on Windows": {
			spec:     "Makefile",
			files:    fileContents{"Makefile": "\uFEFF" + strings.TrimSpace(editMakefile("\n", "\r\n"))},
			expected: "Makefile",
		},
		"edited": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": editMakefile("go test", "go test -race")},
			expected: "Makefile:4-5 changed",
		},
		"split by a new line": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": editMakefile("test:\n", "test:\n\tgo vet\n")},
			expected: "Makefile:4-5 changed",
		},
		"emptied": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": ""},
			expected: "Makefile:4-5 changed",
		},
		"whole file edited": {
			spec:     "Makefile",
			files:    fileContents{"Makefile": makefile + "all: test\n"},
			expected: "Makefile changed",
		},
		"deleted": {
			spec:     "Makefile:4-5",
			expected: "Makefile:4-5 deleted",
		},
		"renamed": {
			spec:     "Makefile",
			files:    fileContents{"mk/ rules é.mk": makefile},
			expected: "mk/ rules é.mk",
		},
		"renamed, edited around": {
			spec:     "Makefile:5",
			files:    fileContents{"rules.mk": "# a\n" + editMakefile("bin", "out")},
			expected: "rules.mk:6",
		},
		"renamed and edited": {
			spec:     "Makefile:4-5",
			files:    fileContents{"rules.mk": editMakefile("go test", "gotestsum")},
			expected: "rules.mk:4-5 changed",
		},
		"one line found again": {
			spec:     "Makefile:5",
			files:    fileContents{"README.md": "Some other words\nthat are long enough:\n\tgo test ./...\n"},
			expected: "Makefile:5 deleted",
		},
		"moved to ignored": {
			spec:     "Makefile:4-5",
			files:    fileContents{"out/Makefile": makefile},
			expected: "Makefile:4-5 deleted",
		},
	}

	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := newRepoWithMakefile(t)
			cited := createCitation(dir, test.spec)

			replaceMakefile(dir, test.files)
			assertStatus(t, openWorkTree(dir), cited, test.expected)
			assertStatus(t, openStaged(dir), cited, test.spec)

			dir.Git("add", "-A")
			assertStatus(t, openWorkTree(dir), cited, test.expected)
			assertStatus(t, openStaged(dir), cited, test.expected)
			assertStatus(t, openCommit(dir, "HEAD"), cited, test.spec)

			dir.Git("commit", "--allow-empty", "-m", "change")
			assertStatus(t, openWorkTree(dir), cited, test.expected)
			assertStatus(t, openCommit(dir, "HEAD"), cited, test.expected)
		})
	}
}

func TestCheckInOtherCloneTypes(t *testing.T) {
	dir := newRepoWithMakefile(t)
	dir.Write("docs/guide.md", "one\ntwo\n")
	dir.Commit("guide")
	target := createCitation(dir, "Makefile:4-5")
	guide := createCitation(dir, "docs/guide.md:2")

	dir.Git("mv", "Makefile", "rules.mk")
	dir.Write("rules.mk", makefile+"# end\n")
	dir.Commit("rename")
	dir.Git("config", "uploadpack.allowFilter", "true")
	for _, flags := range [][]string{
		{"-c", "core.autocrlf=true"},
		{"--bare"},
		{"--sparse"},
		{"--no-local", "--depth=1"},
		{"--no-local", "--sparse", "--filter=blob:none"},
		{"--no-local", "--filter=tree:0"},
	} {
		checkout := openWorkTree(dir.Clone(flags...))
		assertStatus(t, checkout, target, "rules.mk:4-5")
		assertStatus(t, checkout, guide, "docs/guide.md:2")
	}

	dir.Git("mv", "rules.mk", "build.mk")
	assertStatus(t, openWorkTree(dir.At("docs")), target, "build.mk:4-5")
	assertStatus(t, openStaged(dir.At("docs")), target, "build.mk:4-5")

	expected := "docs/guide.md:2 not followed: it is sought in missing, which is not a commit here"
	assertStatus(t, openCommit(dir, "missing"), guide, expected)
}

func TestCheckBeforeFirstCommit(t *testing.T) {
	dir := testrepo.NewRepo(t)
	dir.Write("Makefile", makefile)
	cited := createCitation(dir, "Makefile:4-5")

	replaceMakefile(dir, fileContents{"rules.mk": makefile})
	assertStatus(t, openWorkTree(dir), cited, "rules.mk:4-5")
}

func TestCheckFindsMoveAmongFilesWithSameName(t *testing.T) {
	dir := newRepoWithMakefile(t)
	for i := range 520 {
		dir.Write(fmt.Sprintf("a%d/Makefile", i), "all:\n")
	}
	dir.Commit("many")
	cited := createCitation(dir, "Makefile:4-5")

	replaceMakefile(dir, fileContents{"z/Makefile": makefile})
	assertStatus(t, openWorkTree(dir), cited, "z/Makefile:4-5")

	cited.Rev = strings.Repeat("1", 40) // a commit that was never pushed
	assertStatus(t, openWorkTree(dir), cited, "z/Makefile:4-5")
}

func TestOpenStagedHonorsGitIndexFile(t *testing.T) {
	dir := newRepoWithMakefile(t)
	cited := createCitation(dir, "Makefile:4-5")

	dir.Env = dir.Env.With("GIT_INDEX_FILE=" + dir.Join(".git/next-index"))
	dir.Write("Makefile", "# a\n"+makefile)
	dir.Git("add", "-A")
	assertStatus(t, openStaged(dir), cited, "Makefile:5-6")
}

func TestCheckFollowsSymlinksInsideWorkTree(t *testing.T) {
	dir := newRepoWithMakefile(t)
	dir.Write("docs/AGENTS.md", "one\ntwo\n")
	createSymlink(dir, "manual", dir.Join("docs"))
	createSymlink(dir, "docs/CLAUDE.md", "../manual/AGENTS.md")
	dir.Commit("links")
	cited := createCitation(dir, "manual/CLAUDE.md:2")

	dir.Write("docs/AGENTS.md", "zero\none\ntwo\n")
	dir.Commit("insert")
	for _, checkout := range []*citation.Checkout{openWorkTree(dir), openStaged(dir), openCommit(dir, "HEAD")} {
		assertStatus(t, checkout, cited, "manual/CLAUDE.md:3")
	}
}

func TestGitProcessCountIsBounded(t *testing.T) {
	dir := newRepoWithMakefile(t)
	var citations []fact.Citation
	for i := range 8 {
		name := fmt.Sprintf("old/%d.txt", i)
		dir.Write(name, fmt.Sprintf("file %d\nends here\n", i))
		dir.Commit(name)
		citations = append(citations, createCitation(dir, name+":1"))
	}

	type operation func(*citation.Checkout, fact.Citation)
	countProcesses := traceGitProcesses(dir)
	assertProcessCount := func(name string, limit int, checkout *citation.Checkout, run operation) {
		initialCount := countProcesses()
		for _, cited := range citations {
			run(checkout, cited)
		}
		checkout.Close()

		count := countProcesses() - initialCount
		if count > limit || count == 0 && limit > 0 {
			t.Errorf("%s started %d git processes, expected up to %d", name, count, limit)
		}
	}
	assertMatchesIn := func(directory string) operation {
		return func(checkout *citation.Checkout, cited fact.Citation) {
			assertStatus(t, checkout, cited, strings.Replace(cited.String(), "old", directory, 1))
		}
	}

	assertProcessCount("citing", 0, openWorkTree(dir), func(checkout *citation.Checkout, cited fact.Citation) {
		_, err := checkout.Cite(t.Context(), "", cited.String())
		testrepo.RequireNoError(t, err)
	})
	assertProcessCount("existing files", 0, openWorkTree(dir), assertMatchesIn("old"))
	assertProcessCount("staged files", 1, openStaged(dir), assertMatchesIn("old"))

	dir.Git("mv", "old", "new")
	dir.Commit("move")
	assertProcessCount("renamed files", 5, openWorkTree(dir), assertMatchesIn("new"))
}
