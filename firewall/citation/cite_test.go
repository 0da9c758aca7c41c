package citation_test

import (
	"errors"
	"os"
	"testing"

	"dent8/firewall/citation"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func TestCiteResolvesPaths(t *testing.T) {
	dir := newRepoWithMakefile(t)
	dir.Write("sub/log:12", "a\nb\n")
	dir.Write("sub/log", makefile)
	dir.Write("out/kept.txt", "a\n")
	dir.Git("add", "-f", "out/kept.txt")
	outside := testrepo.New(t)
	createSymlink(outside, "alias", dir.Path)

	checkout := openWorkTree(dir)
	for _, test := range []struct{ directory, spec, expected string }{
		{spec: "./Makefile:4", expected: "Makefile:4"},
		{directory: dir.Join("sub"), spec: "../Makefile:4-5", expected: "Makefile:4-5"},
		{directory: dir.Join("sub"), spec: dir.Join("Makefile"), expected: "Makefile"},
		{directory: outside.Join("alias/sub"), spec: "log:1-1", expected: "sub/log:1"},
		{directory: "sub", spec: "log:12", expected: "sub/log:12"},
		{directory: "sub", spec: "log:12:2", expected: "sub/log:12:2"},
		{spec: "out/kept.txt", expected: "out/kept.txt"},
	} {
		cited, err := checkout.Cite(t.Context(), test.directory, test.spec)
		testrepo.RequireNoError(t, err)

		assertStatus(t, checkout, cited, test.expected)
		if head := dir.Git("rev-parse", "HEAD"); cited.String() != test.expected || cited.Rev != head {
			t.Errorf("Cite(%q) = %s at %q, expected %s at %q", test.spec, cited, cited.Rev, test.expected, head)
		}
	}
}

func TestCiteRejectsInvalidTargets(t *testing.T) {
	dir := newRepoWithMakefile(t)
	dir.Write("sub/file", "a\n")
	dir.Write("empty", "")
	dir.Write(".env", "KEY=1\n")
	testrepo.RequireNoError(t, os.Truncate(dir.Write("big", ""), citation.MaxFileBytes+1))

	checkout := openWorkTree(dir)
	for _, spec := range []string{
		"", "missing:1", "Makefile/x", ".env", "../x", ".git/config", "sub", "empty",
		"Makefile:8-9", "Makefile:3", "Makefile:0", "Makefile:5-4", "Makefile:5-",
	} {
		if _, err := checkout.Cite(t.Context(), "", spec); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("Cite(%q) = %v, expected %s", spec, err, errcode.InvalidArgument)
		}
	}
	if _, err := checkout.Cite(t.Context(), "", "big"); !errcode.Is(err, errcode.LimitExceeded) {
		t.Errorf("Cite(big) = %v, expected %s", err, errcode.LimitExceeded)
	}

	for spec, expected := range map[string]error{
		"missing:1":   citation.ErrMissing,
		"Makefile/x":  citation.ErrMissing,
		".env":        citation.ErrIgnored,
		".git/config": citation.ErrGitDirectory,
		"sub":         citation.ErrNotRegular,
	} {
		if _, err := checkout.Cite(t.Context(), "", spec); !errors.Is(err, expected) {
			t.Errorf("Cite(%q) = %v, expected the cause %v", spec, err, expected)
		}
	}
}
