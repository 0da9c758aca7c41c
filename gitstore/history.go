package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ListRoots returns the commits without parents that are reachable from tip.
func (r *Repo) ListRoots(ctx context.Context, tip ID) ([]ID, error) {
	stdout, err := captureOutput(r.newOfflineCommand(ctx, "rev-list", "--max-parents=0", string(tip), "--"))

	var roots []ID
	for root := range strings.FieldsSeq(stdout) {
		roots = append(roots, ID(root))
	}
	return roots, err
}

// readShallowBoundary returns the commits whose parents git treats as absent.
func (r *Repo) readShallowBoundary() (map[ID]bool, error) {
	content, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	if err != nil && !isNotExist(err) {
		return nil, err
	}

	boundary := map[ID]bool{}
	for id := range strings.FieldsSeq(string(content)) {
		boundary[ID(id)] = true
	}
	return boundary, nil
}

// isShallow reports whether the history of tip ends at a shallow boundary.
func (r *Repo) isShallow(ctx context.Context, tip ID) bool {
	boundary, _ := r.readShallowBoundary()
	if len(boundary) == 0 || tip == "" {
		return false
	}

	roots, _ := r.ListRoots(ctx, tip)
	return slices.ContainsFunc(roots, func(root ID) bool { return boundary[root] })
}
