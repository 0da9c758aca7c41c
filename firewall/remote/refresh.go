package remote

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"dent8/firewall/internal/store"
	"dent8/firewall/state"
	"dent8/internal/proctree"
)

const (
	// backgroundFetchVariable disables the background fetch if it is "0".
	backgroundFetchVariable = "DENT8_BACKGROUND_FETCH"
	// joinTimeout leaves a hook the time to respond.
	joinTimeout = 4 * time.Second
	// backgroundRetryInterval is the minimum time between two background fetches for the same fetch of the code.
	backgroundRetryInterval = 5 * time.Minute
)

// JoinIfPinned fetches the pinned log into a clone that has not joined it. If that exceeds joinTimeout, the fetch is
// restarted in the background. It pushes nothing, and a failure is only a warning. See [Syncer.RefreshIfStale] for
// executable.
func (s *Syncer) JoinIfPinned(ctx context.Context, executable string) {
	if s.ws.Config.Log == "" || s.ws.State.ReadID(state.Log) != "" {
		return
	}
	if localTip, err := s.ws.Repo.ReadRef(store.Ref); err != nil || localTip != "" {
		return
	}

	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()

	_, err := s.Sync(ctx, SyncOptions{FetchOnly: true})
	if err == nil {
		return
	}
	s.ws.Warnf("cannot join the pinned log %s: %v", s.ws.Config.Log.Short(), err)
	if ctx.Err() != nil {
		s.startBackgroundFetch(executable)
	}
}

// RefreshIfStale starts `dent8 fetch` in the background if the code was fetched more recently than the log. It does not
// wait, and otherwise starts no process. executable is the path of dent8, or "" to start nothing.
func (s *Syncer) RefreshIfStale(executable string) {
	fetchHeadPath := filepath.Join(s.ws.Repo.GitDir, "FETCH_HEAD")
	codeFetchTime := getModificationTime(fetchHeadPath)
	if codeFetchTime.IsZero() || getModificationTime(s.ws.State.Path(state.FetchSucceeded)).After(codeFetchTime) {
		return
	}

	attemptTime := getModificationTime(s.ws.State.Path(state.FetchStarted))
	isAttempted := !attemptTime.Before(codeFetchTime) && time.Since(attemptTime) < backgroundRetryInterval
	hasJoined := s.ws.State.ReadID(state.Log) != ""
	if isAttempted || !hasJoined || s.hasFetchedLogWithCode(fetchHeadPath) {
		return
	}
	s.startBackgroundFetch(executable)
}

// hasFetchedLogWithCode reports whether the fetch that wrote FETCH_HEAD included the log, as a plain `git pull` does.
func (s *Syncer) hasFetchedLogWithCode(fetchHeadPath string) bool {
	fetchHead, _ := os.ReadFile(fetchHeadPath)                     // an unreadable file causes a fetch
	trackingRefs, _ := s.ws.Repo.ListRefs(store.TrackingRefPrefix) // so do unreadable refs
	for _, tip := range trackingRefs {
		if strings.Contains(string(fetchHead), string(tip)) {
			return true
		}
	}
	return false
}

func (s *Syncer) startBackgroundFetch(executable string) {
	if executable == "" || s.ws.Env.Get(backgroundFetchVariable) == "0" {
		return
	}
	// Without the marker, as in a read-only checkout, every call would start a process.
	if s.touchMarker(state.FetchStarted) != nil {
		return
	}

	command := exec.Command(executable, "fetch")
	command.Dir = s.ws.Repo.WorkTree
	command.Env = s.ws.Env
	if err := proctree.StartDetached(command); err != nil {
		s.ws.Warnf("the facts may be outdated, and `dent8 fetch` did not start: %v", err)
	}
}

// touchMarker sets the modification time of the state file name by the file system's clock, as that of FETCH_HEAD is.
func (s *Syncer) touchMarker(name string) error {
	if err := s.ws.State.CreateParents(name); err != nil {
		return err
	}

	path := s.ws.State.Path(name)
	_ = os.Remove(path) // in a shared repository, another user may own it
	return os.WriteFile(path, nil, 0o644)
}

// getModificationTime returns the zero time if path cannot be inspected.
func getModificationTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
