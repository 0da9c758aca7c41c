package remote

import (
	"context"
	"strings"

	"dent8/firewall/internal/store"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// pushURLTrackingName replaces a remote's name in the tracking ref that temporarily stores the tip of a push URL.
const pushURLTrackingName = "dent8-push-url"

// pushMissingCommits pushes the clone's log to the remote of run, whose fetch URL is at remoteTip, and records the new
// tip for each URL that received it.
func (s *Syncer) pushMissingCommits(ctx context.Context, run *syncRun, remoteTip gitstore.ID) error {
	remoteName := run.outcome.Remote
	pushURLs, err := s.ws.Repo.ListPushURLs(ctx, remoteName)
	if err != nil {
		return err
	}
	if pushURLs != nil {
		return s.pushToURLs(ctx, run, pushURLs)
	}

	if err := s.pushLog(ctx, remoteName, remoteTip, run.outcome.Tip); err != nil {
		return err
	}
	return s.recordPush(remoteName, run.outcome.Tip)
}

// pushToURLs pushes to a remote whose pushURLs differ from its fetch URL. Each may be another repository, so its log is
// merged and validated first, and the remote's tracking ref is left to the next fetch.
func (s *Syncer) pushToURLs(ctx context.Context, run *syncRun, pushURLs []string) error {
	var lastTip gitstore.ID
	run.outcome.Unpushed = 0
	for _, pushURL := range pushURLs {
		var err error
		if lastTip, err = s.mergePushURL(ctx, run, pushURL); err != nil {
			return err
		}
	}

	if run.outcome.Unpushed > 0 || len(pushURLs) > 1 {
		if err := s.pushLog(ctx, run.outcome.Remote, lastTip, run.outcome.Tip); err != nil {
			return err
		}
	}
	for _, pushURL := range pushURLs {
		if err := s.ws.State.WriteURLTip(pushURL, run.outcome.Tip); err != nil {
			return err
		}
	}
	return nil
}

// mergePushURL fetches and merges the log of pushURL, and returns its tip.
func (s *Syncer) mergePushURL(ctx context.Context, run *syncRun, pushURL string) (gitstore.ID, error) {
	trackingRef := store.GetTrackingRef(pushURLTrackingName)
	tip, err := s.ws.Repo.Fetch(ctx, s.newTransport(pushURL), s.ws.Config.Ref(), trackingRef)
	if err != nil {
		return "", err
	}
	defer func() { _ = s.ws.Repo.UpdateRef(trackingRef, tip, "") }() // the next fetch replaces the ref if it remains

	missingCount, err := s.mergeRemoteTip(ctx, run, remoteState{pushURL: pushURL, tip: tip})
	run.outcome.Unpushed = max(run.outcome.Unpushed, missingCount)
	return tip, err
}

// pushLog moves the log's ref on a remote from remoteTip, which is "" if the ref is missing, to tip. It refuses to
// create the first branch of a remote, because Git hosts make that branch the default.
func (s *Syncer) pushLog(ctx context.Context, remoteName string, remoteTip, tip gitstore.ID) error {
	ref := s.ws.Config.Ref()

	createsBranch := remoteTip == "" && strings.HasPrefix(ref, "refs/heads/")
	if createsBranch {
		hasBranch, err := s.ws.Repo.HasRemoteBranch(ctx, s.newTransport(remoteName))
		if err != nil {
			return err
		}
		if !hasBranch {
			const format = "cannot push %s: remote %s has no branch yet, and its first branch would become the default"
			return errcode.Errorf(errcode.StoreUnavailable, format, ref, remoteName).
				WithHint("once a code branch is on the remote, run `dent8 sync`")
		}
	}

	return s.ws.Repo.Push(ctx, s.newTransport(remoteName), tip, ref)
}

// recordPush records that a remote is at tip.
func (s *Syncer) recordPush(remoteName string, tip gitstore.ID) error {
	trackingRef := store.GetTrackingRef(remoteName)
	if oldTip, err := s.ws.Repo.ReadRef(trackingRef); err == nil && oldTip != tip {
		_ = s.ws.Repo.UpdateRef(trackingRef, oldTip, tip) // a concurrent git fetch may be doing the same
	}
	return s.ws.State.WriteRemoteTip(remoteName, tip)
}
