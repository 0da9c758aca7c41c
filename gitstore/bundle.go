package gitstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrIncomplete means that objects reachable from a commit are missing or damaged.
var ErrIncomplete = errors.New("the history has missing or damaged objects")

// CreateBundle returns a git bundle in which refName points to tip. The ref need not exist, which `git bundle create`
// would require. It returns an error wrapping [ErrIncomplete] if the history of tip cannot be read.
func (r *Repo) CreateBundle(ctx context.Context, refName string, tip ID) (string, error) {
	if err := validateRefName(refName); err != nil {
		return "", err
	}
	if err := r.format.validateIDs(tip); err != nil {
		return "", err
	}

	var bundle strings.Builder
	if r.format == sha1Format() {
		bundle.WriteString("# v2 git bundle\n")
	} else {
		bundle.WriteString("# v3 git bundle\n@object-format=sha256\n")
	}
	fmt.Fprintf(&bundle, "%s %s\n\n", tip, refName)

	var stderr tailBuffer
	cmd := r.newOfflineCommand(ctx, "pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset")
	cmd.Stdin = strings.NewReader(string(tip) + "\n")
	cmd.Stdout = &bundle
	cmd.Stderr = &stderr
	runErr := cmd.Run()
	err := wrapCommandError(cmd, runErr, stderr.String())
	if err == nil {
		return bundle.String(), nil
	}

	_, walkErr := captureOutput(r.newOfflineCommand(ctx, "rev-list", "--objects", "--quiet", string(tip), "--"))
	if walkErr != nil && ctx.Err() == nil {
		return "", fmt.Errorf("%w: %w", ErrIncomplete, err)
	}
	return "", err
}
