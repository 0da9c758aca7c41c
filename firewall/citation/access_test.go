package citation_test

import (
	"crypto/sha256"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/internal/testrepo"
)

// newUncheckedCitation returns a whole-file citation that bypasses Cite, as one fetched from another clone does.
func newUncheckedCitation(path, content string) fact.Citation {
	return fact.Citation{Path: path, Size: len(content), Hash: sha256.Sum256([]byte(content))}
}

func TestForbiddenPathsRevealNothing(t *testing.T) {
	const secret = "KEY=1\n"

	dir := newRepoWithMakefile(t)
	for _, name := range []string{".env", "out/key", ".git/key", "nested/key", "local/key", "mine.key", "theirs.key"} {
		dir.Write(name, secret)
	}
	outside := testrepo.New(t)
	outside.Write("key", secret)
	dir.Git("init", "-q", "nested")
	dir.Write(".git/info/exclude", "local/\n")

	home := &testrepo.Dir{T: t, Path: dir.Env.Home(), Env: dir.Env}
	home.Write(".config/git/ignore", "mine.*\n")
	home.Write("more.conf", "[core]\n\texcludesFile = ~/ignore list\n")
	home.Write("ignore list", "mine.*\ntheirs.*\n")
	dir.Git("config", "include.path", "~/more.conf")

	for name, target := range map[string]string{
		"abs":    outside.Join("key"),
		"absdir": outside.Path,
		"up":     "../key",
		"env":    ".env",
		"git":    ".git",
		"outdir": "out",
		"loop":   "loop",
	} {
		createSymlink(dir, name, target)
	}

	checkout := openWorkTree(dir)
	for reason, paths := range map[string][]string{
		"it is ignored by git": {
			".env", "env", "out/key", "out/nothing", "out/no/thing", "out/key/x", "outdir/key", "local/key",
			"mine.key", "theirs.key",
		},
		"it leads out of the work tree":                  {"abs", "absdir/key", "up"},
		"it is inside a git directory":                   {".git/key", ".GIT/key", "git/key"},
		"it is inside a submodule or another repository": {"nested/key"},
		"it leads through too many symbolic links":       {"loop"},
	} {
		for _, path := range paths {
			assertStatus(t, checkout, newUncheckedCitation(path, secret), path+" not followed: "+reason)
			assertStatus(t, checkout, newUncheckedCitation(path, "KEY=2\n"), path+" not followed: "+reason)
		}
	}
	for _, path := range []string{"../key", outside.Join("key"), "out/../.env"} {
		expected := path + " not followed: " + fact.Citation{Path: path}.Validate().Error()
		assertStatus(t, checkout, newUncheckedCitation(path, secret), expected)
		assertStatus(t, checkout, newUncheckedCitation(path, "KEY=2\n"), expected)
	}

	// The search for a renamed file does not read these files either.
	assertStatus(t, checkout, newUncheckedCitation("key", secret), "key deleted")

	dir.Git("add", "abs", "up", "env")
	staged := openStaged(dir)
	const multilinePath = "Makefile\n:0:Makefile"
	assertStatus(t, staged, newUncheckedCitation("up", secret), "up not followed: it leads out of the work tree")
	assertStatus(t, staged, newUncheckedCitation("env", secret), "env deleted")
	assertStatus(t, staged, newUncheckedCitation(multilinePath, makefile+"x"), multilinePath+" deleted")
	assertStatus(t, staged, newUncheckedCitation("Makefile", makefile), "Makefile")
}

func TestFIFOIsNeverOpened(t *testing.T) {
	testrepo.RequireProgram(t, "mkfifo")
	dir := newRepoWithMakefile(t)
	dir.Run("", "mkfifo", "pipe")

	checkout := openWorkTree(dir)
	assertStatus(t, checkout, newUncheckedCitation("pipe", ""), "pipe not followed: it is not a regular file")
	assertStatus(t, checkout, newUncheckedCitation("pipe/x", "x"), "pipe/x deleted")
}

// A quadratic search would hash 500 GB in this test.
func TestSearchIsBounded(t *testing.T) {
	dir := newRepoWithMakefile(t)
	dir.Write("table", strings.Repeat("a\n", 1_000_000))

	checkout := openWorkTree(dir)
	for _, cited := range []fact.Citation{
		{Path: "table", From: 1, To: 500_000, Size: 1_000_000},
		{Path: "table", From: 1 << 30, To: 1 << 30, Size: 2},
		{Path: "table", From: 1, To: 1 << 30, Size: 2},
	} {
		assertStatus(t, checkout, cited, cited.String()+" changed")
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	names := []string{"a", "B", "ab", "a.o", "é", "a b", "!a", "#a", "]"}
	wildcards := []string{
		"*", "**", "?", "??", "a*", "*.o", "*b", "[ab]", "[!a]", "[^A]", "[a-c]*", "[[:upper:]]", "a**",
		`\!a`, `\#a`, `a\ b`, "[]]", "b", "a ",
	}
	globs := slices.Concat(wildcards, names, []string{"d", "d", "d2", "*.d", "**"})

	dir := testrepo.NewRepo(t)
	var paths []string
	for _, directory := range []string{"", "d/", "d/a.d/", "D2/ab.d/d/"} {
		for _, name := range names {
			paths = append(paths, directory+name)
			dir.Write(directory+name, "x\n")
		}
	}

	random := rand.New(rand.NewPCG(1, 2))
	for range 120 {
		rootRules := generateIgnoreFile(random, globs)
		nestedRules := generateIgnoreFile(random, globs)
		dir.Write(".gitignore", rootRules)
		dir.Write("d/.gitignore", nestedRules)
		dir.Git("config", "core.ignoreCase", pickRandom(random, "true", "false"))
		notIgnored := strings.Split(dir.Git("ls-files", "-z", "--others", "--exclude-standard"), "\x00")

		checkout := openWorkTree(dir)
		for _, path := range paths {
			status := checkout.Check(t.Context(), newUncheckedCitation(path, "x\n"))
			if status.Matches != slices.Contains(notIgnored, path) {
				t.Fatalf("%q under %q and %q: git disagrees with %q", path, rootRules, nestedRules, status.Reason)
			}
		}
		checkout.Close()
	}
}

// generateIgnoreFile returns up to four random patterns that are composed of globs.
func generateIgnoreFile(random *rand.Rand, globs []string) string {
	var content strings.Builder
	for range random.IntN(5) {
		glob := pickRandom(random, globs...)
		for random.IntN(3) == 0 {
			glob = pickRandom(random, "d", "**", "*", pickRandom(random, globs...)) + "/" + glob
		}

		content.WriteString(pickRandom(random, "", "", "!"))
		content.WriteString(pickRandom(random, "", "", "/"))
		content.WriteString(glob)
		content.WriteString(pickRandom(random, "", "", "", "/"))
		content.WriteString(pickRandom(random, "\n", "\r\n"))
	}
	return content.String()
}

func pickRandom(random *rand.Rand, choices ...string) string {
	return choices[random.IntN(len(choices))]
}
