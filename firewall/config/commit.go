package config

import (
	"context"

	"dent8/gitstore"
)

// LoadAtCommit reads the tracked config from a commit, and reports whether that commit has one.
func LoadAtCommit(ctx context.Context, repo *gitstore.Repo, revision string) (tracked Tracked, found bool, err error) {
	content, readErr := repo.Output(ctx, "cat-file", "blob", revision+":"+TrackedPath)
	if readErr != nil { // git fails if the revision or the file does not exist
		return Tracked{}, false, nil
	}
	tracked, err = ParseTracked(content)
	return tracked, true, err
}
