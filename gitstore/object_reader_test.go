package gitstore

import (
	"testing"

	"dent8/internal/testrepo"
)

func TestObjectReaderRemainsUsableAfterErrors(t *testing.T) {
	dir := testrepo.Origin(t).Clone().With("GIT_FLUSH=0")
	reader := openFixture(dir).repo.NewObjectReader(BatchOptions{})
	defer reader.Close()

	for _, name := range []string{"HEAD:absent", "HEAD:absent blob 1", "HEAD\nHEAD"} {
		_, err := reader.Read(t.Context(), name, maxCommitBytes)
		requireErrorIs(t, err, ErrObjectMissing)
	}
	_, err := reader.Read(t.Context(), "HEAD:README.md", len("app\n")-1)
	requireErrorIs(t, err, ErrObjectTooLarge)

	blob, err := reader.Read(t.Context(), "HEAD:README.md", len("app\n"))
	testrepo.RequireNoError(t, err)
	requireEqual(t, blob, Object{ID: ID(dir.Git("rev-parse", "HEAD:README.md")), Type: "blob", Data: []byte("app\n")})
}

func TestOfflineObjectReaderFetchesNothing(t *testing.T) {
	repo := openFixture(testrepo.Origin(t).Clone("--filter=blob:none", "--no-checkout")).repo
	for _, offline := range []bool{true, false} {
		reader := repo.NewObjectReader(BatchOptions{Offline: offline})
		_, err := reader.Read(t.Context(), "HEAD:README.md", maxCommitBytes)
		reader.Close()
		requireEqual(t, err != nil, offline)
	}
}

func TestListFilesReturnsUnquotedPathsFromTheRoot(t *testing.T) {
	dir := testrepo.Origin(t).Clone()
	repo := openFixture(dir.At("src")).repo
	untracked, err := repo.ListFiles(t.Context(), "--others")
	testrepo.RequireNoError(t, err)
	requireEqual(t, len(untracked), 0)

	dir.Write("dépôt a.txt", "")
	paths, err := repo.ListFiles(t.Context(), "--others", "--cached")
	testrepo.RequireNoError(t, err)
	requireEqual(t, paths, []string{"dépôt a.txt", "README.md", "src/main.txt"})
}
