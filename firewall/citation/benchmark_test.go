package citation_test

import (
	"fmt"
	"strings"
	"testing"

	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/internal/testrepo"
)

// BenchmarkCheck models an agent's start: 100 citations of 200-line files, in a repository with 150 ignore patterns.
// A third of the cited ranges have moved, and a third are edited.
func BenchmarkCheck(b *testing.B) {
	for _, fileCount := range []int{25, 100} {
		b.Run(fmt.Sprint(fileCount, " files"), func(b *testing.B) {
			repo, citations := newRepoWithCitations(b, fileCount)
			for b.Loop() {
				checkout := citation.OpenWorkTree(repo)
				for _, cited := range citations {
					status := checkout.Check(b.Context(), cited)
					if !status.Matches && status.Reason != citation.Changed {
						b.Fatal(status.Reason)
					}
				}
				checkout.Close()
			}
		})
	}
}

func newRepoWithCitations(b *testing.B, fileCount int) (*gitstore.Repo, []fact.Citation) {
	var ignore, source strings.Builder
	for i := range 50 {
		fmt.Fprintf(&ignore, "*.ext%d\n/build%d/\ncache%d\n", i, i, i)
	}
	for i := range 200 {
		fmt.Fprintf(&source, "\tcall(%d, %q)\n", i, strings.Repeat("x", i*i%47))
	}
	formatPath := func(i int) string { return fmt.Sprintf("src/pkg%d/file%d.go", i%fileCount%10, i%fileCount) }

	dir := testrepo.NewRepo(b)
	dir.Write(".gitignore", ignore.String()+"*.py[cod]\n")
	for i := range fileCount {
		dir.Write(formatPath(i), source.String())
	}
	dir.Commit("start")

	var citations []fact.Citation
	for i := range 100 {
		citations = append(citations, createCitation(dir, formatPath(i)+":100-102"))
	}
	for i := 0; i+1 < fileCount; i += 3 {
		dir.Write(formatPath(i), "// new\n"+source.String())
		dir.Write(formatPath(i+1), strings.Replace(source.String(), "call(100", "ring(100", 1))
	}

	repo, err := gitstore.Open(dir.Path, dir.Env)
	testrepo.RequireNoError(b, err)
	return repo, citations
}
