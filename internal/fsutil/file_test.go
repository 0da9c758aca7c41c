package fsutil_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

func requireFile(dir *testrepo.Dir, name, content string, mode fs.FileMode) {
	dir.T.Helper()
	info, err := os.Lstat(dir.Join(name))
	testrepo.RequireNoError(dir.T, err)

	actual := dir.Read(name)
	hasExpectedMode := runtime.GOOS == "windows" || info.Mode() == mode
	if actual != content || !hasExpectedMode {
		dir.T.Fatalf("%s contains %q with mode %v, expected %q with %v", name, actual, info.Mode(), content, mode)
	}
}

func TestWriteFileReplacesALink(t *testing.T) {
	dir := testrepo.New(t)
	testrepo.RequireNoError(t, fsutil.WriteFile(dir.Join("a/b/target"), []byte("old"), 0o664))
	testrepo.RequireNoError(t, os.Symlink("a/b/target", dir.Join("link")))
	testrepo.RequireNoError(t, fsutil.WriteFile(dir.Join("link"), []byte("new"), 0o600))
	requireFile(dir, "a/b/target", "old", 0o664)
	requireFile(dir, "link", "new", 0o600)
}

func TestRewriteFollowsLinks(t *testing.T) {
	dir := testrepo.New(t)
	testrepo.RequireNoError(t, fsutil.WriteFile(dir.Join("real/script"), []byte("old"), 0o750))
	testrepo.RequireNoError(t, errors.Join(
		os.Mkdir(dir.Join("real/deep"), 0o755),
		os.Symlink("real/deep", dir.Join("directory")),
		os.Symlink("../script", dir.Join("directory/link")),
		os.Symlink("absent", dir.Join("dangling")),
		os.Symlink("loop", dir.Join("loop")),
	))

	testrepo.RequireNoError(t, fsutil.RewriteFile(dir.Join("directory/link"), []byte("new")))
	requireFile(dir, "real/script", "new", 0o750)
	testrepo.RequireNoError(t, fsutil.RewriteFile(dir.Join("dangling"), []byte("made")))
	requireFile(dir, "absent", "made", 0o644)
	for _, name := range []string{"loop", "real"} {
		if err := fsutil.RewriteFile(dir.Join(name), nil); err == nil {
			t.Errorf("Rewrite(%s) succeeded, expected an error", name)
		}
	}
}

func TestCreateFileSucceedsOnce(t *testing.T) {
	dir := testrepo.New(t)
	createdContents := make(chan string, 8)
	var group sync.WaitGroup
	for i := range cap(createdContents) {
		group.Go(func() {
			if err := fsutil.CreateFile(dir.Join("new/key"), fmt.Append(nil, i), 0o600); err == nil {
				createdContents <- fmt.Sprint(i)
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	group.Wait()

	entries, _ := os.ReadDir(dir.Join("new"))
	if len(createdContents) != 1 || len(entries) != 1 {
		t.Fatalf("%d calls succeeded and created %v, expected one of each", len(createdContents), entries)
	}
	requireFile(dir, "new/key", <-createdContents, 0o600)
}

func TestReadText(t *testing.T) {
	for input, expected := range map[string]string{
		"": "", "é": "é", "\ufeffé\r\n": "é\r\n", "a\xff": "a\xff", "\ufeffa\xff": "a\xff",
		"\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
	} {
		actual, err := io.ReadAll(fsutil.NewTextReader(strings.NewReader(input)))
		if err != nil || string(actual) != expected {
			t.Errorf("ReadText(%q) = %q, %v, expected %q", input, actual, err, expected)
		}
	}
}

func TestWriteFileRemovesStaleTempFiles(t *testing.T) {
	const staleName = ".dent8-1.tmp"

	dir := testrepo.New(t)
	ages := map[string]time.Duration{staleName: time.Hour, ".dent8-2.tmp": 0, ".users.tmp": time.Hour}
	for name, age := range ages {
		testrepo.RequireNoError(t, os.Chtimes(dir.Write(name, ""), time.Time{}, time.Now().Add(-age)))
	}

	testrepo.RequireNoError(t, fsutil.WriteFile(dir.Join("file"), nil, 0o600))
	for name := range ages {
		if exists := fsutil.Exists(dir.Join(name)); exists == (name == staleName) {
			t.Errorf("Exists(%s) = %t after a write", name, exists)
		}
	}
}

func TestFindOnPathSkipsRelativeDirectories(t *testing.T) {
	dir := testrepo.New(t)
	expected := dir.Write("bin/tool", "#!/bin/sh\n")
	t.Chdir(dir.Path)

	if fsutil.IsOnPath("bin", "tool") {
		t.Error("IsOnPath searched a relative directory")
	}
	actual, _ := fsutil.FindOnPath("bin"+string(os.PathListSeparator)+dir.Join("bin"), "tool")
	if actual != expected {
		t.Errorf("FindOnPath = %q, expected %q", actual, expected)
	}
}
