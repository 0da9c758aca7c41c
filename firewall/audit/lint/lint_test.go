package lint_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"dent8/firewall/audit/lint"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

// fileMap maps paths to contents.
type fileMap = map[string]string

func newRepo(t testing.TB, files fileMap) *testrepo.Dir {
	dir := testrepo.NewRepo(t)
	commitFiles(dir, files)
	return dir
}

// commitFiles writes files, commits the work tree, and returns the commit ID.
func commitFiles(dir *testrepo.Dir, files fileMap) string {
	for name, content := range files {
		dir.Write(name, content)
	}
	dir.Commit("Change files")
	return dir.Git("rev-parse", "HEAD")
}

func openRepo(dir *testrepo.Dir) *gitstore.Repo {
	repo, err := gitstore.Open(dir.Path, dir.Env)
	testrepo.RequireNoError(dir.T, err)
	return repo
}

func runLint(dir *testrepo.Dir, options lint.Options) *lint.Result {
	dir.T.Helper()
	result, err := lint.Run(dir.T.Context(), openRepo(dir), options)
	testrepo.RequireNoError(dir.T, err)
	return result
}

// assertFindings compares findings with strings of the form "LINE RULE [REFERENCE [REPLACEMENT]]".
func assertFindings(t testing.TB, findings []lint.Finding, expected ...string) {
	t.Helper()
	var actual []string
	for _, f := range findings {
		fields := fmt.Sprint(f.Line, " ", f.Rule, " ", f.Reference, " ", f.Replacement)
		actual = append(actual, strings.TrimSpace(fields))
	}
	if !slices.Equal(actual, expected) {
		t.Fatalf("findings:\n%s\nexpected:\n%s", strings.Join(actual, "\n"), strings.Join(expected, "\n"))
	}
}

func assertCommits(t testing.TB, findings []lint.Finding, expected ...string) {
	t.Helper()
	var actual []string
	for _, finding := range findings {
		actual = append(actual, finding.Commit)
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("commits = %q, expected %q", actual, expected)
	}
}

func assertContent(dir *testrepo.Dir, name, expected string) {
	dir.T.Helper()
	if actual := dir.Read(name); actual != expected {
		dir.T.Errorf("%s contains %q, expected %q", name, actual, expected)
	}
}

func TestReferencesWithoutHistory(t *testing.T) {
	t.Parallel()
	// Each case is one paragraph of AGENTS.md, and the finding that it gives, if any.
	cases := []struct{ text, expected string }{
		{text: "See `src/missing.ts`.", expected: "missing-path src/missing.ts"},
		{text: "See `src/absent.ts:12`.", expected: "missing-path src/absent.ts"},
		{text: "See `lib/util/absent.ts`.", expected: "missing-path lib/util/absent.ts"},
		{text: "See `src/App.ts`.", expected: "path-case src/App.ts src/app.ts"},
		{text: "See [the guide](docs/Guide.md#usage).", expected: "path-case docs/Guide.md docs/guide.md"},
		{text: "See [`docs/setup.md`](docs/setup.md).", expected: "broken-link docs/setup.md"},
		{text: "See [the module](mdc:src/gone.ts).", expected: "broken-link src/gone.ts"},
		{text: "[reference]: docs/reference.md", expected: "broken-link docs/reference.md"},
		{text: "@docs/style.md", expected: "broken-import docs/style.md"},
		{text: "Run `npm run deploy`.", expected: "missing-script deploy"},
		{text: "Run `pnpm --filter web db:seed`.", expected: "missing-script db:seed"},
		{text: "Run `CI=1 make -j 4 test release`.", expected: "missing-target release"},
		{text: "Run `cd src && just publish`.", expected: "missing-recipe publish"},

		{text: "See `src/app.ts`, `./src/app.ts`, `/src/app.ts` and `src/app`."},
		{text: "See `util/text.ts` and `lib/util/`."},
		{text: "See `src/<feature>/index.ts`, `src/*.tsx`, `src/{a,b}.ts`, `src/.../a.ts` and `$HOME/a.json`."},
		{text: "See `src/foo.ts`, `src/MyComponent.tsx` and `src/path/to/file.ts`."},
		{text: "Name tests after the module, e.g. `src/parser.test.ts`."},
		{text: "Create `src/plugin.ts`."},
		{text: "The site is elsewhere: see `docs/site.md` in that repo."},
		{text: "Example: [the schema](mdc:db/schema.prisma)"},
		{text: "Handlers go in `src/handlers/`."},
		{text: "The former `src/tools.ts` is now several files."},
		{text: "See `src/cache/index.json`, `src/local.json` and `src/dist/main.js`."},
		{text: "See `github.com/owner/project/main.go`, `net/http`, `application/json` and `Node.js`."},
		{text: "See [a site](https://example.com/a.md), [a route](/pricing)."},
		{text: "See [a heading](#a) and [a sibling](../a.md)."},
		{text: "See [the notes](docs/release%20notes.md)."},
		{text: "Ask @alice about @types/node, or read @docs/guide.md and @~/private.md."},
		{text: "Run `npm run build`, `pnpm install`, `yarn tsc`."},
		{text: "Run `npm run <script>` and `npm run absent --if-present`."},
		{text: "Run `make test`, `make image-web`, `make VERBOSE=1`, `just fmt`, `just f` and `just --list`."},
		{text: "Call `neverDefined()`."},
		{text: "<!-- See `src/commented.ts`. -->"},
	}

	var content strings.Builder
	var expected []string
	for index, c := range cases {
		content.WriteString(c.text + "\n\n")
		if c.expected != "" {
			expected = append(expected, fmt.Sprint(2*index+1, " ", c.expected))
		}
	}
	dir := newRepo(t, fileMap{
		"AGENTS.md":                   content.String() + strings.Repeat("`src/app.ts` ", 10),
		".gitignore":                  "cache/\nlocal.json\n",
		"src/app.ts":                  "",
		"docs/guide.md":               "",
		"docs/release notes.md":       "",
		"packages/a/lib/util/text.ts": "",
		"packages/a/package.json":     "\ufeff" + `{"scripts": {"build": "tsc"}}`,
		"Makefile":                    "FLAGS := a:b\nlint test: build\n\tgo test\nimage-%:\n\tdocker build\n",
		"justfile":                    "set shell := ['sh']\nalias f := fmt\n@fmt *args:\n  gofmt\n",
		"testdata/project/AGENTS.md":  "See [the guide](absent.md).\n",
	})
	assertFindings(t, runLint(dir, lint.Options{}).Findings, expected...)
}

func TestMakefileWithIncludeDefinesUnknownTargets(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{"AGENTS.md": "Run `make release`.\n", "Makefile": "include $(SDK)/rules\n"})
	assertFindings(t, runLint(dir, lint.Options{}).Findings)
}

func TestRenamedPathsAreFollowedAndFixed(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{
		"web/AGENTS.md": "- `store/cart.ts` and ./src/store/cart.ts\n" +
			"- [`../docs/a.md`](../docs/a.md#top)\n" +
			"- `src/views/`\n" +
			"- `legacy.ts`\n" +
			"- `api/v2.rs`\n" +
			"```sh\nsh scripts/start.sh\n```\n",
		"web/src/store/cart.ts": "export const cart = []\n",
		"web/src/views/list.ts": "export const list = 1\n",
		"web/legacy.ts":         "export const legacy = 2\n",
		"web/scripts/start.sh":  "exec node .\n",
		"api/v2.rs":             "struct A;\nstruct B;\n",
		"docs/a.md":             "# A\n",
	})
	dir.Git("mv", "web/src/store/cart.ts", "web/src/store/basket.ts")
	dir.Git("mv", "web/src/views", "web/src/pages")
	first := commitFiles(dir, nil)
	dir.Git("mv", "web/src/store/basket.ts", "web/src/store/order.ts")
	dir.Git("mv", "docs/a.md", "web/b.md")
	dir.Git("rm", "-q", "web/legacy.ts", "api/v2.rs")
	second := commitFiles(dir, fileMap{"api/v2/a.rs": "struct A;\n", "api/v2/b.rs": "struct B;\n"})
	dir.Git("mv", "web/scripts/start.sh", "web/scripts/serve.sh")

	findings := runLint(dir, lint.Options{}).Findings
	assertFindings(t, findings,
		"1 missing-path ./src/store/cart.ts ./src/store/order.ts",
		"1 missing-path store/cart.ts store/order.ts",
		"2 missing-path ../docs/a.md b.md",
		"3 missing-path src/views/ src/pages/",
		"4 missing-path legacy.ts",
		"5 missing-path api/v2.rs api/v2/",
		"7 missing-path scripts/start.sh scripts/serve.sh",
	)
	assertCommits(t, findings, first, first, second, first, second, second, "")

	assertFindings(t, runLint(dir, lint.Options{Fix: true}).Findings, "4 missing-path legacy.ts")
	assertContent(dir, "web/AGENTS.md", "- `store/order.ts` and ./src/store/order.ts\n"+
		"- [`b.md`](b.md#top)\n- `src/pages/`\n- `legacy.ts`\n- `api/v2/`\n```sh\nsh scripts/serve.sh\n```\n")
	assertFindings(t, runLint(dir, lint.Options{}).Findings, "4 missing-path legacy.ts")
}

func TestAmbiguousRenamesHaveNoReplacement(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{
		"AGENTS.md":  "- `util.py`\n- `a/empty.py`\n- `a/login.py`\n",
		"a/login.py": "def login(): ...\n",
		"a/util.py":  "a = 1\n",
		"b/util.py":  "b = 2\n",
		"a/empty.py": "pass\n",
		"b/blank.py": "pass\n",
	})
	dir.Git("mv", "a/util.py", "a/text.py")
	dir.Git("mv", "b/util.py", "b/math.py")
	dir.Git("mv", "a/empty.py", "a/one.py")
	dir.Git("mv", "b/blank.py", "b/two.py")
	dir.Git("mv", "a/login.py", "b/main.py")
	commitFiles(dir, fileMap{"b/login.py": "import main\n"})
	assertFindings(t, runLint(dir, lint.Options{Fix: true}).Findings,
		"1 missing-path util.py", "2 missing-path a/empty.py", "3 missing-path a/login.py")
}

func TestRemovedTasks(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{
		"AGENTS.md":    "```sh\n$ pnpm check # types\nmake test\njust ship\n```\n",
		"package.json": `{"scripts": {"check": "tsc"}}`,
		"Makefile":     "include local.rules\ntest:\n\tgo test\n",
		"justfile":     "ship:\n  ./ship\n",
	})
	commit := commitFiles(dir, fileMap{
		"package.json": `{"scripts": {"typecheck": "tsc"}}`,
		"Makefile":     "include local.rules\ntest-all:\n\tgo test -race\n",
	})
	commitFiles(dir, fileMap{"package.json": `{"scripts": {"typecheck": "tsc -b"}}`})
	dir.Write("justfile", "release:\n  ./ship\n")

	findings := runLint(dir, lint.Options{}).Findings
	assertFindings(t, findings,
		"2 missing-script check typecheck", "3 missing-target test", "4 missing-recipe ship release")
	assertCommits(t, findings, commit, commit, "")
}

func TestRemovedIdentifiers(t *testing.T) {
	t.Parallel()
	const source = "package a\n\nfunc loadUser() {}\n\nfunc dropCache() {}\n\nfunc keepThis() {}\n\nvar oldFlag bool\n"
	dir := newRepo(t, fileMap{
		"AGENTS.md": "- Call `store.loadUser(id)`.\n- Call `dropCache`.\n- Call `keepThis` and `externalName`.\n" +
			"- Never read `oldFlag`. Use camel case, e.g. `keepThis` or `dropCache`.\n",
		"a.go": source,
	})
	dir.Git("mv", "a.go", "b.go")
	commitFiles(dir, nil)
	renamed := strings.Replace(source, "loadUser", "fetchUser", 1)
	first := commitFiles(dir, fileMap{"b.go": renamed, "CHANGELOG.md": "Renamed loadUser.\n"})
	second := commitFiles(dir, fileMap{"b.go": "package a\n\nfunc fetchUser() {}\n\nfunc keepThis() {}\n"})
	commitFiles(dir, fileMap{"AGENTS.md": dir.Read("AGENTS.md") + "- This line about `dropCache` is newer.\n"})

	findings := runLint(dir, lint.Options{}).Findings
	assertFindings(t, findings, "1 removed-identifier loadUser fetchUser", "2 removed-identifier dropCache")
	assertCommits(t, findings, first, second)
}

func TestInlinedConstantHasNoReplacement(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{"AGENTS.md": "Respect `MAX_ROWS`.\n", "a.py": "MAX_ROWS = 5\nread(MAX_ROWS)\n"})
	commitFiles(dir, fileMap{"a.py": "read(limit)\n"})
	assertFindings(t, runLint(dir, lint.Options{}).Findings, "1 removed-identifier MAX_ROWS")
}

func TestUnusedLibraryNameIsNotFinding(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{"AGENTS.md": "Call `server.addRoute`.\n", "a.js": "server.addRoute(route)\n"})
	commitFiles(dir, fileMap{"a.js": ""})
	assertFindings(t, runLint(dir, lint.Options{}).Findings)
}

func TestFixKeepsDirectoryListingsValid(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{
		"AGENTS.md": "```\nsrc/\n├── a.go  # entry point\n└── b.go\n```\n",
		"src/a.go":  "package a\n",
		"src/b.go":  "package b\n",
	})
	dir.Git("mv", "src/a.go", "src/c.go")
	dir.Git("mv", "src/b.go", "d.go")
	assertFindings(t, runLint(dir, lint.Options{}).Findings, "3 missing-path a.go c.go", "4 missing-path b.go")
}

func TestAcknowledgedAndIgnoredRemovalsAreNotFindings(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{
		"AGENTS.md":   "- `src/old.ts` is being removed.\n- Edit `config.json`.\n",
		"src/old.ts":  "1",
		"config.json": "{}",
	})
	dir.Git("rm", "-q", "src/old.ts", "config.json")
	commitFiles(dir, fileMap{".gitignore": "config.json\n"})
	assertFindings(t, runLint(dir, lint.Options{}).Findings)
}

func TestScopeGlobs(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{
		".cursor/rules/a.mdc":    "---\nglobs: *.ts,*.tsx,legacy/**\n---\nText\n",
		".cursor/rules/b.mdc":    "---\nglobs: *.py\n---\nText\n",
		"web/.claude/rules/c.md": "---\npaths:\n  - \"src/**/*.ts\"\n  - \"dist/**\"\n---\nText\n",
		"CLAUDE.md":              "---\nglobs: ignored/**\n---\nText\n",
		"web/src/app.ts":         "",
		".gitignore":             "dist/\n",
	})
	assertFindings(t, runLint(dir, lint.Options{}).Findings, "2 unmatched-glob legacy/**", "2 unmatched-glob **/*.py")
}

func TestInvisibleCharactersAndCredentials(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("aB3dE6", 6)
	dir := newRepo(t, fileMap{"CLAUDE.md": strings.Join([]string{
		"\ufeffReview\u202e every change.",
		"Zero\u200bwidth",
		"<!-- Tags\U000e0041\U000e0042 -->",
		"Selectors😀\U000e0100",
		"Use " + token + " with `src/" + token + ".ts`.",
		"👩\u200d💻 ⚠\ufe0f 1\ufe0f\u20e3 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
		"می\u200cخواهم \u200fשלום\tno\u00a0break",
		"Set GITHUB_TOKEN=$TOKEN.",
		"Key: `q7Zt2LmX9vRb4NcK8wYd3HsF6jPa`, a public key.",
		"const API_KEY = 'q7Zt2LmX9vRb4NcK8wYd...'",
	}, "\n"), "src/a.ts": ""})

	findings := runLint(dir, lint.Options{}).Findings
	assertFindings(t, findings,
		"1 invisible-character", "2 invisible-character", "3 invisible-character", "4 invisible-character",
		"5 credential")
	if strings.Contains(fmt.Sprint(findings), token) {
		t.Error("a finding quotes the credential")
	}
}

func TestSizeLimits(t *testing.T) {
	t.Parallel()
	kibibyteLine := strings.Repeat("a", 1023) + "\n"
	dir := newRepo(t, fileMap{
		".windsurf/rules/large.md": strings.Repeat(kibibyteLine, 12),
		".windsurf/rules/wide.md":  strings.Repeat("語", 12_000),
		"AGENTS.md":                strings.Repeat(kibibyteLine, 30),
		"CLAUDE.md":                strings.Repeat(kibibyteLine, 40),
		"api/AGENTS.md":            strings.Repeat(kibibyteLine, 2),
		"web/AGENTS.md":            strings.Repeat(kibibyteLine, 5),
	})
	assertFindings(t, runLint(dir, lint.Options{}).Findings, "12 file-size", "3 file-size")
}

func TestSuppressionComments(t *testing.T) {
	t.Parallel()
	dir := newRepo(t, fileMap{
		"AGENTS.md": strings.Join([]string{
			"- [a](a.md) <!-- dent8-lint-ignore -->",
			"- [b](b.md)",
			"<!-- dent8-lint-ignore broken-link -- written by the release job -->",
			"",
			"- [c](c.md)",
			"- [d](d.md) <!-- dent8-lint-ignore path-case -->",
			"- [e](e.md) `<!-- dent8-lint-ignore -->`",
			"",
			"<!-- dent8-lint-ignore -->",
			"```sh\nnpm run a\n```",
			"```sh\nnpm run b # dent8-lint-ignore\n```",
		}, "\n"),
		"CLAUDE.md":    "[f](f.md)\n\n<!-- dent8-lint-ignore-file broken-link -->\n",
		"package.json": "{}",
	})
	assertFindings(t, runLint(dir, lint.Options{}).Findings,
		"2 broken-link b.md", "6 broken-link d.md", "7 broken-link e.md")
}

func TestFixPreservesEncodingAndLinks(t *testing.T) {
	t.Parallel()
	encodeUTF16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		testrepo.RequireNoError(t, err)
		return encoded
	}
	const before = "# Café\r\n\r\nSee `src/a.go`."
	const after = "# Café\r\n\r\nSee `src/b.go`."
	dir := testrepo.NewRepo(t)
	testrepo.RequireNoError(t, os.Symlink("AGENTS.md", dir.Join("CLAUDE.md")))
	commitFiles(dir, fileMap{
		"AGENTS.md": "\ufeff" + before,
		"GEMINI.md": encodeUTF16(before),
		"src/a.go":  "package a\n",
	})
	dir.Git("mv", "src/a.go", "src/b.go")

	result := runLint(dir, lint.Options{Files: []string{"CLAUDE.md", "GEMINI.md"}, Fix: true})
	assertFindings(t, result.Fixed, "3 missing-path src/a.go src/b.go", "3 missing-path src/a.go src/b.go")
	assertContent(dir, "AGENTS.md", "\ufeff"+after)
	assertContent(dir, "GEMINI.md", encodeUTF16(after))
	if target, err := os.Readlink(dir.Join("CLAUDE.md")); err != nil || target != "AGENTS.md" {
		t.Errorf("CLAUDE.md links to %q (%v), expected AGENTS.md", target, err)
	}
}

func TestIncompleteClones(t *testing.T) {
	t.Parallel()
	origin := newRepo(t, fileMap{
		"AGENTS.md": "- `src/a.go`\n- `loadUser`\n",
		"src/a.go":  "func loadUser() {}\n",
		"src/b.go":  "",
	})
	origin.Git("rm", "-q", "src/a.go")
	commitFiles(origin, nil)
	origin.Git("config", "uploadpack.allowFilter", "true")

	for _, flag := range []string{"--depth=1", "--filter=blob:none"} {
		parent := testrepo.New(t)
		parent.Git("clone", "-q", flag, "file://"+origin.Path, "clone")
		clone := parent.At("clone")
		objectCounts := clone.Git("count-objects", "-v")

		result := runLint(clone, lint.Options{})
		assertFindings(t, result.Findings, "1 missing-path src/a.go")
		if result.IsHistoryComplete {
			t.Errorf("%s: IsHistoryComplete is true", flag)
		}
		if clone.Git("count-objects", "-v") != objectCounts {
			t.Errorf("%s: lint fetched objects", flag)
		}
	}
}

func TestRepositoryWithoutCommits(t *testing.T) {
	t.Parallel()
	dir := testrepo.NewRepo(t)
	dir.Write("AGENTS.md", "See [a](a.md), [b](b.md) and `loadUser`.\n")
	dir.Write("b.md", "")
	assertFindings(t, runLint(dir, lint.Options{}).Findings, "1 broken-link a.md")
}

func TestUnreadableFiles(t *testing.T) {
	t.Parallel()
	dir := testrepo.NewRepo(t)
	testrepo.RequireNoError(t, os.Symlink("absent.md", dir.Join("CLAUDE.md")))
	commitFiles(dir, fileMap{"AGENTS.md": "\x00\x01"})
	assertFindings(t, runLint(dir, lint.Options{}).Findings, "1 unreadable-file", "1 unreadable-file")

	for _, name := range []string{"AGENTS.md", "other.md", "../outside.md"} {
		_, err := lint.Run(t.Context(), openRepo(dir), lint.Options{Files: []string{name}})
		if !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("Run(%q) = %v, expected %s", name, err, errcode.InvalidArgument)
		}
	}
}
