package remote

import (
	"cmp"
	"context"
	"slices"

	"dent8/firewall/config"
	"dent8/firewall/internal/store"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// The conventional names of the cloned repository, and of the repository that it was forked from.
const (
	defaultRemote  = "origin"
	upstreamRemote = "upstream"
)

// ResolveRemote returns the remote to use, without network access: requested, the config's, the first that is known to
// have the log, origin, or the only one. It returns "" if the repository has none. Only a configured remote is
// accepted, so the tracked config cannot inject an option or a URL.
func (s *Syncer) ResolveRemote(ctx context.Context, requested string) (string, error) {
	if err := s.ws.Config.CheckRemote(); err != nil {
		return "", err
	}

	name := cmp.Or(requested, s.ws.Config.Remote, defaultRemote)
	isNamed := s.isRemoteNamed(requested)
	if s.ws.Repo.HasRemoteConfig(name) && (isNamed || s.isKnownToHaveLog(name)) {
		return name, nil
	}
	names, err := s.listRemotes(ctx)
	if err != nil {
		return "", err
	}

	knownIndex := slices.IndexFunc(names, s.isKnownToHaveLog)
	switch {
	case !isNamed && knownIndex >= 0:
		return names[knownIndex], nil
	case slices.Contains(names, name):
		return name, nil
	case requested != "":
		return "", errcode.Errorf(errcode.InvalidArgument, "%q is not a configured remote", name).
			WithHint("`git remote -v` lists the remotes")
	case s.ws.Config.Remote != "":
		return "", errcode.Errorf(errcode.InvalidArgument,
			"%s: remote %q is not a configured remote", config.TrackedPath, name).
			WithHint("`git remote -v` lists the remotes")
	case len(names) > 1:
		return "", errcode.Errorf(errcode.InvalidArgument,
			"the repository has several remotes, and none is named origin").
			WithHint("name one, as in `dent8 sync %s`, or set remote in %s", names[0], config.TrackedPath)
	case len(names) == 1:
		return names[0], nil
	}
	return "", nil
}

// LocateRemote is [Syncer.ResolveRemote], except that it searches the remotes for the log if none is named or known to
// have it. A fork has no log, so this finds the repository that it was forked from.
func (s *Syncer) LocateRemote(ctx context.Context, requested string) (string, error) {
	resolved, resolveErr := s.ResolveRemote(ctx, requested)
	logID, _ := s.store.GetLogID() // "" if there is no log to search for
	isDetermined := s.isRemoteNamed(requested) || s.ws.Config.CheckRemote() != nil || s.isKnownToHaveLog(resolved)
	if isDetermined || logID == "" {
		return resolved, resolveErr
	}

	names, err := s.listRemotes(ctx)
	if err != nil || len(names) < 2 {
		return resolved, resolveErr
	}
	if resolved != "" {
		// A remote that is unreachable or has another log is an error to report, and no reason to push elsewhere.
		tip, err := s.Fetch(ctx, resolved)
		isEmpty := err == nil && tip == ""
		if !isEmpty {
			return resolved, nil
		}
	}

	for _, name := range names {
		if name != resolved && s.fetchIfSameLog(ctx, name, logID) {
			return name, nil
		}
	}
	return resolved, resolveErr
}

func (s *Syncer) isRemoteNamed(requested string) bool {
	return requested != "" || s.ws.Config.Remote != ""
}

func (s *Syncer) isKnownToHaveLog(remoteName string) bool {
	return s.ws.State.ReadRemoteTip(remoteName) != ""
}

// listRemotes returns the configured remotes, with origin and upstream first.
func (s *Syncer) listRemotes(ctx context.Context) ([]string, error) {
	names, err := s.ws.Repo.ListRemotes(ctx)
	ascendingPriority := []string{upstreamRemote, defaultRemote}
	slices.SortStableFunc(names, func(left, right string) int {
		return slices.Index(ascendingPriority, right) - slices.Index(ascendingPriority, left)
	})
	return names, err
}

// fetchIfSameLog fetches from a remote that the user did not select, and reports whether it has the log logID. It
// keeps no ref to another log, which `dent8 check` would report as a mismatch.
func (s *Syncer) fetchIfSameLog(ctx context.Context, remoteName string, logID gitstore.ID) bool {
	tip, err := s.Fetch(ctx, remoteName)
	if err != nil || tip == "" {
		return false
	}
	if s.isKnownToHaveLog(remoteName) {
		return true
	}

	roots, err := s.ws.Repo.ListRoots(ctx, tip)
	if err == nil && slices.Contains(roots, logID) {
		return true
	}
	_ = s.ws.Repo.UpdateRef(store.GetTrackingRef(remoteName), tip, "") // ingest skips the ref if it remains
	return false
}

// fetchUpstream fetches from the remote named upstream, if remoteName is a fork with its own copy of the log.
func (s *Syncer) fetchUpstream(ctx context.Context, remoteName string) {
	logID, err := s.store.GetLogID()
	if err == nil && remoteName == defaultRemote && s.ws.Repo.HasRemoteConfig(upstreamRemote) {
		s.fetchIfSameLog(ctx, upstreamRemote, logID)
	}
}
