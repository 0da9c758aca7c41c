package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// BenchmarkStaged times `check --staged` in a repository of 50,000 files. Its allowance is twice the time of
// `git diff --cached --name-only` plus that of one read. It reports medians.
func BenchmarkStaged(b *testing.B) {
	repo := newProject(b)
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n")
	fmt.Fprintf(&stream, "from %s\n", repo.Git("rev-parse", "HEAD"))
	for i := range 50_000 {
		fmt.Fprintf(&stream, "M 100644 inline pkg/%d/file%d.go\ndata <<END\npackage p%d\nEND\n", i/100, i, i)
	}
	repo.Run(stream.String(), "git", "fast-import", "--quiet")
	repo.Git("reset", "-q", "--hard")
	for i := range 20 {
		citation := fmt.Sprintf("pkg/%d/file%d.go:1", i, i*100)
		repo.RunDent8("assert", "repo:app", "note", fmt.Sprint("note ", i), "--cite", citation)
	}

	replaceInFile(repo, "pkg/400/file40000.go", "package", "package ")
	repo.Git("add", "pkg/400/file40000.go")
	b.Run("clean", func(b *testing.B) { measureStagedCheck(b, repo) })

	editCitedLines(repo)
	repo.Git("add", "Makefile")
	b.Run("drift", func(b *testing.B) { measureStagedCheck(b, repo) })
}

func measureStagedCheck(b *testing.B, repo *testrepo.Dir) {
	timeCommand := func(name string, args ...string) float64 {
		start := time.Now()
		repo.Run("", name, args...)
		return time.Since(start).Seconds() * 1000
	}

	var checkTimes, diffTimes, readTimes []float64
	for b.Loop() {
		checkTimes = append(checkTimes, timeCommand("dent8", "check", "--staged"))
		diffTimes = append(diffTimes, timeCommand("git", "diff", "--cached", "--name-only"))
		readTimes = append(readTimes, timeCommand("dent8", "context"))
	}

	allowance := 2*computeMedian(diffTimes) + computeMedian(readTimes)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(computeMedian(checkTimes), "check-ms")
	b.ReportMetric(computeMedian(diffTimes), "diff-ms")
	b.ReportMetric(computeMedian(readTimes), "read-ms")
	b.ReportMetric(computeMedian(checkTimes)/allowance, "of-allowance")
}

func computeMedian(samples []float64) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}
