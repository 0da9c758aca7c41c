package testrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Checkouts returns, by name, a constructor for each kind of checkout that dent8 supports. Each checkout has its own
// HOME and its own bare origin that accepts pushes. Constructors that call [NewGit] cannot run in a parallel test.
func Checkouts() map[string]func(testing.TB) *Dir {
	return map[string]func(testing.TB) *Dir{
		"ordinary": newCloneConstructor(),
		"subfolder": func(t testing.TB) *Dir {
			return Origin(t).Clone().At("src")
		},
		"linked worktree": func(t testing.TB) *Dir {
			return Origin(t).Clone().addWorkTree()
		},
		"worktree of a bare repository": func(t testing.TB) *Dir {
			return Origin(t).Clone("--bare").addWorkTree()
		},
		"relative worktree": func(t testing.TB) *Dir {
			NewGit(t)
			return Origin(t).Clone().addWorkTree("--relative-paths")
		},
		"removed worktree": func(t testing.TB) *Dir {
			d := Origin(t).Clone()
			RequireNoError(t, os.RemoveAll(d.addWorkTree().Path))
			return d
		},
		"submodule": func(t testing.TB) *Dir {
			d := NewRepo(t)
			d.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", Origin(t).Path, "lib")
			return d.At("lib")
		},
		"bare": func(t testing.TB) *Dir { return Origin(t).Clone("--bare") },
		"bare inside a checkout": func(t testing.TB) *Dir {
			d := NewRepo(t)
			d.Git("clone", "-q", "--bare", Origin(t).Path, "inner.git")
			return d.At("inner.git")
		},
		"mirror": func(t testing.TB) *Dir { return Origin(t).Clone("--mirror") },
		"no commits": func(t testing.TB) *Dir {
			return NewRepo(t, "--bare").Clone()
		},
		"detached HEAD": newCloneConstructor("checkout -q --detach"),
		"mid-rebase": func(t testing.TB) *Dir {
			d := Origin(t).Clone()
			d.Git("-c", "sequence.editor=echo break >", "rebase", "-q", "-i", "HEAD~")
			return d
		},
		"shallow":   func(t testing.TB) *Dir { return Origin(t).Clone("--depth=1") },
		"blob:none": func(t testing.TB) *Dir { return Origin(t).Clone("--filter=blob:none") },
		"tree:0":    func(t testing.TB) *Dir { return Origin(t).Clone("--filter=tree:0") },
		"alternates": func(t testing.TB) *Dir {
			origin := Origin(t)
			return origin.Clone("--reference", origin.Path)
		},
		"sparse":   newCloneConstructor("sparse-checkout set src"),
		"after gc": newCloneConstructor("gc -q", "pack-refs --all"),
		"after maintenance": newCloneConstructor(
			"commit -q --allow-empty -m loose",
			"maintenance run --quiet --task=loose-objects --task=commit-graph --task=incremental-repack",
		),
		"separate git dir": newCloneConstructor("init -q --separate-git-dir ../store"),
		"GIT_DIR": func(t testing.TB) *Dir {
			d := Origin(t).Clone()
			RequireNoError(t, os.Rename(d.Join(".git"), d.Join("../store")))
			d.Env = d.Env.With("GIT_DIR=../store")
			return d
		},
		"GIT_DIR and GIT_WORK_TREE": func(t testing.TB) *Dir {
			d := Origin(t).Clone()
			RequireNoError(t, os.Rename(d.Join(".git"), d.Join("../store")))
			d.Env = d.Env.With("GIT_DIR=../../store", "GIT_WORK_TREE=..")
			return d.At("src")
		},
		"GIT_OBJECT_DIRECTORY": func(t testing.TB) *Dir {
			d := Origin(t).Clone()
			RequireNoError(t, os.Rename(d.Join(".git/objects"), d.Join("../objects")))
			d.Env = d.Env.With("GIT_OBJECT_DIRECTORY=" + d.Join("../objects"))
			return d
		},
		"shared": newCloneConstructor("init -q --shared=group"),
		"odd config": func(t testing.TB) *Dir {
			d := Origin(t).Clone()
			d.Write(".git/config", "\ufeff"+strings.ReplaceAll(d.Read(".git/config")+unusualConfig, "\n", "\r\n"))
			return d
		},
		"spaces and accents": func(t testing.TB) *Dir {
			d := New(t)
			d.Git("clone", "-q", Origin(t).Path, "mon dépôt")
			return d.At("mon dépôt")
		},
		"SHA-256": func(t testing.TB) *Dir { return Origin(t, "--object-format=sha256").Clone() },
		"reftable": func(t testing.TB) *Dir {
			NewGit(t)
			return Origin(t, "--ref-format=reftable").Clone("--ref-format=reftable")
		},
		"reftable and SHA-256 worktree": func(t testing.TB) *Dir {
			NewGit(t)
			return Origin(t, "--object-format=sha256").Clone("--ref-format=reftable").addWorkTree()
		},
	}
}

// unusualConfig is valid, but uses rare syntax and changes the default behavior of fetch and push.
const unusualConfig = `[remote "origin"] fetch = ^refs/heads/wip/*
	tagOpt = --tags
	push = +refs/heads/*:refs/heads/*
[pull] rebase = merges ; a comment
[fetch]
	prune
	pruneTags
[push]
	followTags = yes
	gpgSign = true
	pushOption = ci.skip
[alias]
	long = "!echo \"[core]\" \
bare = true"
[includeIf "gitdir:~/nowhere/"]
	path = ~/absent
[Old.Style]
	KEY=`

// Origin returns a bare repository with two commits on main and a tag. The flags are passed to git init.
func Origin(t testing.TB, flags ...string) *Dir {
	t.Helper()
	d := NewRepo(t, append([]string{"--bare"}, flags...)...)
	d.Git("config", "uploadpack.allowFilter", "true")
	const commit = "commit refs/heads/main\ncommitter Test <test@example.com> 1700000000 +0000\ndata 5\ncode\n"
	d.Run(commit+"M 644 inline README.md\ndata 4\napp\n"+commit+"M 644 inline src/main.txt\ndata 5\nmain\n"+
		"reset refs/tags/v1\nfrom refs/heads/main\n", "git", "fast-import", "--quiet")
	return d
}

// At returns the directory name, relative to d, with the environment of d.
func (d *Dir) At(name string) *Dir { return &Dir{T: d.T, Path: d.Join(name), Env: d.Env} }

func (d *Dir) addWorkTree(flags ...string) *Dir {
	d.Git(slices.Concat([]string{"worktree", "add", "-q"}, flags, []string{"../linked"})...)
	return d.At("../linked")
}

// newCloneConstructor returns a constructor that clones [Origin] and runs the given git commands.
func newCloneConstructor(commands ...string) func(testing.TB) *Dir {
	return func(t testing.TB) *Dir {
		d := Origin(t).Clone()
		for _, command := range commands {
			d.Git(strings.Fields(command)...)
		}
		return d
	}
}

// NewGit makes the rest of the test use git 2.48 or later: the binary that DENT8_TEST_NEW_GIT specifies, or else the
// one on PATH if it is recent enough. It sets PATH, so it must be called before [New], and the test cannot be parallel.
func NewGit(t testing.TB) {
	t.Helper()
	if git := os.Getenv("DENT8_TEST_NEW_GIT"); git != "" {
		// A separate directory keeps the other programs in the binary's directory off PATH.
		dir := t.TempDir()
		RequireNoError(t, os.Symlink(git, filepath.Join(dir, filepath.Base(git))))
		t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	}

	usage := exec.Command("git", "worktree", "add", "-h")
	d := NewRepo(t)
	usage.Dir = d.Path
	usage.Env = d.Env
	output, _ := usage.CombinedOutput()
	if !strings.Contains(string(output), "relative-paths") {
		Skip(t, "requires git 2.48 or later, on PATH or named by DENT8_TEST_NEW_GIT")
	}
}
