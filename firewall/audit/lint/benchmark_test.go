package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"dent8/firewall/audit/lint"
	"dent8/internal/testrepo"
)

const (
	benchmarkFileCount    = 30_000
	benchmarkPackageCount = 300
	benchmarkCommitCount  = 1000
	// staleCount is the number of renamed files, and also of renamed identifiers.
	staleCount = 10
)

func formatSourcePath(index int) string {
	return fmt.Sprintf("packages/p%d/src/module%d.ts", index%benchmarkPackageCount, index)
}

// formatSource returns about 4 kB of code that defines functionName.
func formatSource(functionName string, revision int) string {
	body := strings.Repeat("  const total = items.reduce((sum, item) => sum + item.price, 0);\n", 60)
	return fmt.Sprintf("export function %s(items) {\n%s}\n// revision %d\n", functionName, body, revision)
}

// newLargeRepo returns a repository with 30 instruction files of 20 lines, which were written in 10 commits spread over
// the history. Each commit modifies 3 source files.
func newLargeRepo(b *testing.B) *testrepo.Dir {
	var stream strings.Builder
	writeFile := func(name, content string) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(content), content)
	}
	writeSource := func(index, revision int) {
		writeFile(formatSourcePath(index), formatSource(fmt.Sprint("computeTotal", index), revision))
	}

	for commit := range benchmarkCommitCount {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter T <t@example.com> %d +0000\ndata 0\n",
			1_700_000_000+commit)
		if commit == 0 {
			for index := range benchmarkFileCount {
				writeSource(index, 0)
			}
			writeFile("package.json", `{"scripts": {"test": "node --test"}}`)
		}
		for offset := range 3 {
			writeSource(10_000+(commit*3+offset)*5, commit)
		}

		for offset := 0; commit%100 == 0 && offset < 3; offset++ {
			packageIndex := commit/100*3 + offset
			var content strings.Builder
			for line := range 20 {
				index := packageIndex + line*benchmarkPackageCount
				fmt.Fprintf(&content,
					"- `computeTotal%d` in `src/module%d.ts` calls `libraryCall%d`; run `npm run test`.\n",
					index, index, index)
			}
			writeFile(fmt.Sprintf("packages/p%d/AGENTS.md", packageIndex), content.String())
		}

		if index := commit - (benchmarkCommitCount - staleCount); index >= 0 {
			fmt.Fprintf(&stream, "R %s %s.renamed.tsx\n", formatSourcePath(index), formatSourcePath(index))
			writeFile(formatSourcePath(index+staleCount), formatSource(fmt.Sprint("sumPrices", index), 0))
		}
	}

	dir := testrepo.NewRepo(b)
	dir.Run(stream.String(), "git", "fast-import", "--quiet")
	dir.Git("reset", "-q", "--hard")
	return dir
}

func BenchmarkLargeRepository(b *testing.B) {
	dir := newLargeRepo(b)
	b.Run("lint", func(b *testing.B) {
		for b.Loop() {
			if count := len(runLint(dir, lint.Options{}).Findings); count != 2*staleCount {
				b.Fatalf("%d findings, expected %d", count, 2*staleCount)
			}
		}
	})

	dir.Write(formatSourcePath(20_001), "")
	dir.Git("add", "-u")
	b.Run("staged", func(b *testing.B) {
		for b.Loop() {
			change, err := lint.OpenChange(b.Context(), openRepo(dir), "")
			testrepo.RequireNoError(b, err)
			findings, err := change.CheckFiles(b.Context())
			testrepo.RequireNoError(b, err)
			assertFindings(b, findings)
			change.Close()
		}
	})
}
