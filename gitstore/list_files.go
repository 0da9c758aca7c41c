package gitstore

import (
	"context"
	"strings"
)

// ListFiles returns the records that `git ls-files` prints with options for the whole work tree. Paths are unquoted,
// slash-separated and relative to the root. Without options, the records are the paths in the index.
func (r *Repo) ListFiles(ctx context.Context, options ...string) ([]string, error) {
	return r.OutputRecords(ctx, append([]string{"ls-files", "-z", "--full-name"}, options...)...)
}

// OutputRecords runs a git command that prints NUL-terminated records, and returns them.
func (r *Repo) OutputRecords(ctx context.Context, args ...string) ([]string, error) {
	stdout, err := r.Output(ctx, args...)
	if err != nil || stdout == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(stdout, "\x00"), "\x00"), nil
}
