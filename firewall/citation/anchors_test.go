package citation_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

const (
	retryFunction = "func Retry(attempts int) int {\n\tif attempts > 3 {\n\t\treturn 3\n\t}\n\treturn attempts\n}\n"
	otherFunction = "func Other() string {\n\treturn \"a string that keeps the file similar to itself\"\n}\n"
	goFile        = "package a\n\n" + retryFunction + "\n" + otherFunction
	packageJSON   = "{\n  \"engines\": {\"node\": \">=22\"},\n  \"packageManager\": \"pnpm@10.1.0\"\n}\n"
)

func newRepoWithSources(t testing.TB) *testrepo.Dir {
	dir := testrepo.NewRepo(t)
	dir.Write("a/a.go", goFile)
	dir.Write("a/b.go", "package a\n")
	dir.Write("package.json", packageJSON)
	dir.Commit("start")
	return dir
}

// applyChanges writes files, and deletes those whose content is empty.
func applyChanges(dir *testrepo.Dir, files fileContents) {
	for name, content := range files {
		if content == "" {
			testrepo.RequireNoError(dir.T, os.Remove(dir.Join(name)))
		} else {
			dir.Write(name, content)
		}
	}
}

func TestCheckAnchors(t *testing.T) {
	withoutRetry := "package a\n\n" + otherFunction
	tests := map[string]struct {
		spec     string
		files    fileContents
		expected string
	}{
		"symbol reformatted": {
			spec:     "a/a.go#Retry",
			files:    fileContents{"a/a.go": strings.Replace(goFile, "{\n\t\treturn 3\n\t}", "{ return 3 } // cap", 1)},
			expected: "a/a.go:3-6",
		},
		"symbol edited": {
			spec:     "a/a.go#Retry",
			files:    fileContents{"a/a.go": strings.ReplaceAll(goFile, "3", "5")},
			expected: "a/a.go:3-8 changed",
		},
		"symbol deleted": {
			spec:     "a/a.go#Retry",
			files:    fileContents{"a/a.go": withoutRetry},
			expected: "a/a.go:3-8 deleted",
		},
		"symbol moved to another file": {
			spec:     "a/a.go#Retry",
			files:    fileContents{"a/a.go": withoutRetry, "a/b.go": "package a\n" + retryFunction},
			expected: "a/b.go:2-7",
		},
		"symbol copied to two files": {
			spec: "a/a.go#Retry",
			files: fileContents{
				"a/a.go": withoutRetry,
				"b/b.go": "package b\n" + retryFunction,
				"c/c.go": "package c\n" + retryFunction,
			},
			expected: "a/a.go:3-8 deleted",
		},
		"lines moved to another file": {
			spec:     "a/a.go:3-8",
			files:    fileContents{"a/a.go": withoutRetry, "b/new.go": "package b\n" + retryFunction},
			expected: "b/new.go:2-7",
		},
		"lines reformatted": {
			spec:     "a/a.go:4-6",
			files:    fileContents{"a/a.go": strings.ReplaceAll(goFile, "\t", "    ")},
			expected: "a/a.go:4-6",
		},
		"key reformatted": {
			spec:     "package.json#/engines",
			files:    fileContents{"package.json": `{"packageManager":"pnpm@11.0.0","engines":{"node":">=22"}}` + "\n"},
			expected: "package.json:1",
		},
		"key extended": {
			spec:     "package.json#/engines",
			files:    fileContents{"package.json": strings.Replace(packageJSON, `22"`, `22", "npm": "11"`, 1)},
			expected: "package.json:2 changed",
		},
		"text kept": {
			spec:     "package.json#text=pnpm@10.",
			files:    fileContents{"package.json": strings.Replace(packageJSON, "10.1", "10.9", 1)},
			expected: "package.json:3",
		},
		"text replaced": {
			spec:     "package.json#text=pnpm@10.",
			files:    fileContents{"package.json": strings.Replace(packageJSON, "10.1", "11.0", 1)},
			expected: "package.json:3 changed",
		},
		"directory keeps a file": {spec: "exists:a", files: fileContents{"a/a.go": ""}, expected: "a"},
		"directory emptied": {
			spec:     "exists:a",
			files:    fileContents{"a/a.go": "", "a/b.go": ""},
			expected: "a deleted",
		},
		"glob keeps a file": {spec: "exists:**/*.go", files: fileContents{"a/a.go": ""}, expected: "**/*.go"},
		"glob has no file": {
			spec:     "exists:*.json",
			files:    fileContents{"package.json": ""},
			expected: "*.json deleted",
		},
	}

	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := newRepoWithSources(t)
			cited := createCitation(dir, test.spec)

			applyChanges(dir, test.files)
			assertStatus(t, openCachedWorkTree(dir), cited, test.expected)
			dir.Git("add", "-A")
			assertStatus(t, openStaged(dir), cited, test.expected)

			dir.Commit("change")
			dir.Write("later", "unrelated\n")
			dir.Commit("later")
			assertStatus(t, openCommit(dir, "HEAD"), cited, test.expected)
			for range 2 {
				checkout := openCachedWorkTree(dir)
				assertStatus(t, checkout, cited, test.expected)
				checkout.Close()
			}
		})
	}
}

func TestCiteAnchors(t *testing.T) {
	dir := newRepoWithSources(t)
	dir.Write("a/types.go", "package a\n\nfunc (A) Close() {}\nfunc (B) Close() {}\nfunc (B) Open() {}\n")
	dir.Write("a/c#.md", "# Title\n\nSee ../x and port:80.\n")
	dir.Write("untracked", "x\n")

	checkout := openWorkTree(dir)
	for spec, expected := range map[string]string{
		"types.go#Open":        "a/types.go#B.Open",
		"c#.md#Title":          "a/c#.md#title",
		"c#.md:3":              "a/c#.md:3",
		"c#.md#text=../x":      "a/c#.md#text=../x",
		"c#.md#text=port:80":   "a/c#.md#text=port:80",
		"exists:.":             "exists:a",
		"exists:../*.json":     "exists:*.json",
		"../package.json#L2-3": "package.json:2-3",
	} {
		cited, err := checkout.Cite(t.Context(), dir.Join("a"), spec)
		if err != nil || cited.String() != expected {
			t.Errorf("Cite(%q) = %s, %v; expected %s", spec, cited, err, expected)
		}
	}

	for _, spec := range []string{
		"a/types.go#Close", "a/types.go#Missing", "a/types.go#", "package.json#/missing", "package.json#text=yarn",
		"missing.go#Name", "exists:untracked", "exists:*.rs", "exists:", "exists:../x", "exists:.git/HEAD",
	} {
		if _, err := checkout.Cite(t.Context(), "", spec); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("Cite(%q) = %v, expected %s", spec, err, errcode.InvalidArgument)
		}
	}
}

func TestSuggestAnchors(t *testing.T) {
	dir := newRepoWithSources(t)
	for spec, expected := range map[string][]string{
		"a/a.go:3-8":     {"a/a.go#Retry"},
		"package.json:3": {"package.json#/packageManager"},
		"a/a.go":         {"a/a.go#Retry", "a/a.go#Other", "exists:a/a.go"},
		"a/a.go:4-6":     nil,
		"a/a.go#Retry":   nil,
	} {
		actual := openWorkTree(dir).SuggestAnchors(t.Context(), createCitation(dir, spec))
		if !slices.Equal(actual, expected) {
			t.Errorf("SuggestAnchors(%q) = %q, expected %q", spec, actual, expected)
		}
	}
}

func TestMentionsFollowRenames(t *testing.T) {
	dir := newRepoWithSources(t)
	dir.Write("untracked.txt", "x\n")
	mentions := openWorkTree(dir).CiteMentions(t.Context(), "", []string{"a/", "a/a.go", "untracked.txt", "no/file.go"})
	if len(mentions) != 2 {
		t.Fatalf("CiteMentions = %v, expected the two tracked paths", mentions)
	}

	assertRenamed := func(cited fact.Citation, expected string) {
		t.Helper()
		checkout := openCachedWorkTree(dir)
		defer checkout.Close()
		status := checkout.Check(t.Context(), cited)
		if status.Reason != citation.Renamed || status.RenamedTo != expected {
			t.Errorf("Check(%s) = %+v, expected a rename to %s", cited, status, expected)
		}
	}

	dir.Git("mv", "a", "b")
	dir.Write("a/build.log", "an untracked file keeps the directory on disk\n")
	assertRenamed(mentions[0], "b")
	assertRenamed(mentions[1], "b/a.go")

	dir.Git("commit", "-m", "rename")
	assertRenamed(mentions[0], "b")
	dir.Git("mv", "b", "c")
	dir.Git("commit", "-m", "rename again")
	assertRenamed(mentions[0], "c")
	assertRenamed(mentions[1], "c/a.go")
}
