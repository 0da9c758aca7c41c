// Package docs runs the examples in the documentation and checks its links.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const sourceRoot = "../.."

func TestMain(m *testing.M) { testrepo.Main(m) }

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testrepo.RequireNoError(t, err)
	return string(content)
}

func listPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(sourceRoot + "/docs/*.md")
	testrepo.RequireNoError(t, err)
	return append(pages, sourceRoot+"/README.md", sourceRoot+"/CONTRIBUTING.md", sourceRoot+"/CHANGELOG.md")
}

// TestExamples runs the sh blocks of each page in order, in a new repository. It first runs `dent8 init`, unless the
// first block starts with that command.
func TestExamples(t *testing.T) {
	blockPattern := regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	for _, page := range listPages(t) {
		var script strings.Builder
		for _, match := range blockPattern.FindAllStringSubmatch(readFile(t, page), -1) {
			script.WriteString(match[1])
		}
		if script.Len() == 0 {
			continue
		}

		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			repo := testrepo.NewRepo(t)
			if !strings.HasPrefix(script.String(), "dent8 init") {
				repo.RunDent8("init")
			}
			repo.Exec("", "sh", "-exc", script.String()).RequireExitCode(0)
		})
	}
}

// listAnchors returns the URL fragment of each heading in markdown, including the leading #.
func listAnchors(markdown string) []string {
	headingPattern := regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuationPattern := regexp.MustCompile(`[^\w -]`)

	var anchors []string
	for _, match := range headingPattern.FindAllStringSubmatch(markdown, -1) {
		title := strings.ToLower(punctuationPattern.ReplaceAllString(match[1], ""))
		anchors = append(anchors, "#"+strings.ReplaceAll(title, " ", "-"))
	}
	return anchors
}

func TestLinks(t *testing.T) {
	linkPattern := regexp.MustCompile(`\]\(([^):# ]*)(#[^)]+)?\)`)
	for _, page := range listPages(t) {
		for _, match := range linkPattern.FindAllStringSubmatch(readFile(t, page), -1) {
			relativePath := match[1]
			anchor := match[2]
			targetPath := page
			if relativePath != "" {
				targetPath = filepath.Join(filepath.Dir(page), relativePath)
			}

			if _, err := os.Stat(targetPath); err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			if anchor != "" && !slices.Contains(listAnchors(readFile(t, targetPath)), anchor) {
				t.Errorf("%s: %s has no heading %s", page, targetPath, anchor)
			}
		}
	}
}

func TestExampleFiles(t *testing.T) {
	readExample := func(name string) string { return readFile(t, filepath.Join(sourceRoot, ".dent8.example", name)) }
	repo := testrepo.NewRepo(t)
	repo.RunDent8("init")
	repo.Write("Makefile", "test:\n\tgo test ./...\n")

	result := repo.Exec(readExample("proposals.jsonl"), "dent8", "capture", "-o", "json").RequireExitCode(0)
	result.AssertFields(testrepo.Fields{"accepted": 5, "contested": 1})

	const thirtyDaysInMilliseconds = int64(30 * 24 * 60 * 60 * 1000)
	policyPath := repo.Write("policy.toml", readExample("policy.toml"))
	repo.RunDent8("policy", "apply", policyPath, "--issuer-key", filepath.Join(repo.Env.ConfigDir(), "issuer.key"))
	policy := repo.RunJSON("policy", "show").AssertNotContains("preference")
	policy.AssertElement("sources", testrepo.Fields{"source": "source:docs-bot"})
	policy.AssertElement("predicates", testrepo.Fields{"predicate": "workaround", "ttl": thirtyDaysInMilliseconds})

	// The error names the log that the example config pins.
	uninitialized := testrepo.NewRepo(t)
	uninitialized.Write(".dent8/config.toml", readExample("config.toml"))
	uninitialized.RequireErrorCode("not-initialized", "context").AssertContains("5a08152d7a83")
}

// The script itself checks the exit code of each command, including the final `dent8 verify`.
func TestDemo(t *testing.T) {
	scriptPath, err := filepath.Abs(sourceRoot + "/scripts/demo.sh")
	testrepo.RequireNoError(t, err)
	testrepo.New(t).Exec("", "sh", scriptPath).RequireExitCode(0).AssertContains("REJECTED", "[drifted]", "dent8 verify")
}
