package gitstore

import (
	"context"
	"strings"
)

// OutputOffline is [Repo.Output] with stdin as the standard input. In a partial clone, the command fails instead of
// fetching a missing object.
func (r *Repo) OutputOffline(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := r.Command(ctx, args...)
	cmd.Stdin = strings.NewReader(stdin)
	disableLazyFetch(cmd)
	return captureOutput(cmd)
}
