package gitstore

import (
	"context"
	"fmt"
	"strings"

	"dent8/internal/errcode"
)

// Push fast-forwards remoteRef to tip, or returns [ErrPushRace] if another push has updated it first. It returns
// [ErrReadOnly] if the host denies the user all pushes. It never forces, and skips the pre-push hook, which is intended
// for code.
func (r *Repo) Push(ctx context.Context, transport Transport, tip ID, remoteRef string) error {
	if err := transport.validateRemote(); err != nil {
		return err
	}
	if err := r.format.validateIDs(tip); err != nil {
		return err
	}
	if err := validateRefName(remoteRef); err != nil {
		return err
	}

	args := []string{"push", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--progress"}
	_, err := r.runTransport(ctx, transport, args, string(tip)+":"+remoteRef,
		"remote."+transport.Remote+".mirror", "false",
		"push.pushOption", "",
		"push.negotiate", "false",
		// After a push, git updates the local refs to which the fetch refspecs map remoteRef. In a mirror, that is the
		// pushed ref itself, which may have advanced in the meantime.
		"remote."+transport.Remote+".fetch", "^"+remoteRef,
	)

	remote := redactCredentials(transport.Remote)
	isNonFastForward := stderrContains(err, "(fetch first)", "(non-fast-forward)")
	isRejected := stderrContains(err, "[remote rejected]")
	isAzureRace := stderrContains(err, "TF401028")
	switch {
	case isNonFastForward, isAzureRace, isRejected && isRefConflict(err):
		return errcode.Errorf(errcode.StoreUnavailable, "cannot push to %s: %w", remote, ErrPushRace).
			WithHint("run `dent8 sync`")
	case isWriteDenied(err):
		return errcode.Errorf(errcode.StoreUnavailable, "cannot push to %s: %w: %w", remote, ErrReadOnly, err).
			WithHint("ask for write access to %s; no local data is lost", remote)
	case isRejected:
		return errcode.Errorf(errcode.StoreUnavailable, "%s refused %s: %w", remote, remoteRef, err).
			WithHint("%s", transport.formatRejectionHint(remoteRef))
	default:
		return transport.wrapError("push to", err)
	}
}

// isWriteDenied reports whether err is a host's response to a push by a user with read access only.
func isWriteDenied(err error) bool {
	isGitHubDenial := stderrContains(err, "Permission to ") && stderrContains(err, " denied to ")
	return isGitHubDenial || stderrContains(err,
		"returned error: 403",
		"Write access to repository not granted",   // GitHub, for a token
		"marked as read only",                      // GitHub, for a deploy key
		"not allowed to push code to this project", // GitLab
		"not allowed to upload code",               // GitLab, for a token
		"permission denied for writing",            // Gitea
		"is not authorized to write",               // Gitea, over SSH
		"TF401027",                                 // Azure Repos
	)
}

func (t Transport) formatRejectionHint(remoteRef string) string {
	if strings.HasPrefix(remoteRef, "refs/heads/") || t.FallbackBranch == "" {
		return "check that the host's branch rules let you push to " + remoteRef + ", which remote_ref names; " +
			"exempt it from rules on pull requests, signatures and authors"
	}
	return fmt.Sprintf("if the host accepts only branches, set remote_ref = %q in .dent8/config.toml", t.FallbackBranch)
}
