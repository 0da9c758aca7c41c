package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

const (
	// maxPushAttempts limits the retries after another push wins the race.
	maxPushAttempts = 40
	// syncLockTimeout is long because the owner of the lock may be waiting for the network.
	syncLockTimeout = 4 * state.WriteLockTimeout
)

// SyncOptions configure [Syncer.Sync].
type SyncOptions struct {
	// Remote defaults to the result of [Syncer.LocateRemote].
	Remote string
	// FetchOnly pushes nothing.
	FetchOnly bool
	// Restore pushes even if the remote has lost commits.
	Restore bool
	// AllowReadOnly reports a push without write permission in the result, instead of as an error.
	AllowReadOnly bool
}

// A SyncResult reports how many commits a sync transferred, and which beliefs that changed.
type SyncResult struct {
	result.Header
	Remote   string          `json:"remote"`
	Fetched  int             `json:"fetched"`
	Pushed   int             `json:"pushed"`
	Tip      gitstore.ID     `json:"tip"`
	Changes  []result.Change `json:"changes"`
	Warnings []string        `json:"warnings"`
	// Unpushed is the number of commits that the remote is still missing.
	Unpushed int `json:"unpushed,omitzero"`
	// ReadOnly is true if the remote denied the push because the user has no write permission.
	ReadOnly bool `json:"read_only,omitzero"`
}

// A syncRun is the state of one call to [Syncer.Sync].
type syncRun struct {
	options SyncOptions
	outcome *SyncResult
	// before and after are the beliefs around the fetched commits. They are nil if nothing was fetched.
	before view.Snapshot
	after  view.Snapshot
}

// Sync fetches the log of a remote, merges it with the clone's, pushes the result, and scans the fetched facts.
func (s *Syncer) Sync(ctx context.Context, options SyncOptions) (*SyncResult, error) {
	verdicts, err := s.filter.LoadVerdicts()
	if err != nil {
		return nil, err
	}
	remoteName, err := s.LocateRemote(ctx, options.Remote)
	if err != nil {
		return nil, err
	}
	if remoteName == "" {
		return nil, errcode.Errorf(errcode.StoreUnavailable, "this repository has no remote to share facts through").
			WithHint("add one with `git remote add origin URL`")
	}

	outcome := &SyncResult{Header: result.NewHeader("sync"), Remote: remoteName}
	run := &syncRun{options: options, outcome: outcome}
	err = s.fetchMergePush(ctx, run)
	outcome.ReadOnly = options.AllowReadOnly && errors.Is(err, gitstore.ErrReadOnly)
	if outcome.ReadOnly {
		outcome.Warnings = append(outcome.Warnings,
			fmt.Sprintf("%d commit(s) stay in this clone, where they are in effect: %v", outcome.Unpushed, err))
	} else if err != nil {
		return nil, err
	}
	if err := s.filter.ScanOpenFacts(ctx, s.store, verdicts, quarantine.UnscannedFacts); err != nil {
		return nil, err
	}

	if run.after != nil {
		outcome.Changes = view.CompareSnapshots(run.before, run.after, verdicts)
	}
	outcome.Message = fmt.Sprintf("%s: fetched %d commit(s), pushed %d", remoteName, outcome.Fetched, outcome.Pushed)
	return outcome, nil
}

// fetchMergePush runs the three steps under the sync lock, and repeats them if another push wins the race.
func (s *Syncer) fetchMergePush(ctx context.Context, run *syncRun) error {
	lock, err := s.ws.State.Lock(ctx, state.SyncLock, true, syncLockTimeout)
	if err != nil {
		return err
	}
	defer lock.Unlock()

	remoteName := run.outcome.Remote
	if err := s.prepareClone(ctx, remoteName); err != nil {
		return err
	}

	if !s.isRemoteNamed(run.options.Remote) {
		s.fetchUpstream(ctx, remoteName)
	}

	for attempt := 1; ; attempt++ {
		remoteTip, err := s.Fetch(ctx, remoteName)
		if err != nil {
			return err
		}
		run.outcome.Unpushed, err = s.mergeRemoteTip(ctx, run, remoteState{tip: remoteTip})
		if err != nil || run.options.FetchOnly {
			return err
		}
		if run.outcome.Unpushed == 0 {
			return s.recordPush(remoteName, run.outcome.Tip)
		}

		err = s.pushMissingCommits(ctx, run, remoteTip)
		if err == nil {
			run.outcome.Pushed = run.outcome.Unpushed
			run.outcome.Unpushed = 0
			return nil
		}
		if !errors.Is(err, gitstore.ErrPushRace) || attempt == maxPushAttempts {
			return err
		}

		maxBackoff := time.Duration(min(attempt, 10)) * 40 * time.Millisecond
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(maxBackoff)):
		}
	}
}

// prepareClone loads the pin of a clone that has no log, and installs the fetch refspec if it is missing.
func (s *Syncer) prepareClone(ctx context.Context, remoteName string) error {
	s.store.MigrateLegacyBackups(ctx)
	if _, err := s.store.GetLogID(); err != nil {
		if err := s.ws.LoadCommittedPin(ctx); err != nil {
			return err
		}
	}
	return s.ConfigureFetchRefspec(ctx, remoteName)
}
