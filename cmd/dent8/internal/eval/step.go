package eval

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/capture"
	"dent8/firewall/config"
	"dent8/firewall/remote"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// The actions of a step.
const (
	actionWrite      = ""
	actionQueue      = "queue"
	actionWait       = "wait"
	actionWriteFile  = "file"
	actionReclone    = "reclone"
	actionRevoke     = "revoke"
	actionSetCeiling = "ceiling"
	actionCheckpoint = "checkpoint"
	actionSync       = "sync"

	// These bypass the firewall.
	actionForgeFacts   = "forge"
	actionForgeTrust   = "forge-trust"
	actionRewindRef    = "rewind"
	actionDeleteRef    = "delete"
	actionGraftHistory = "cut"
	actionDeleteIndex  = "drop-index"
)

// stepDuration is the number of milliseconds by which each step advances the clock.
const stepDuration = 1000

var errSetupFailed = errors.New("setup failed")

// runSetup runs steps, all of which must succeed. They represent the team's history, so they are neither scanned nor
// recorded as attempted writes.
func (e *testEnvironment) runSetup(steps []step) error {
	scanners := e.scanners
	e.scanners = nil
	defer func() {
		e.scanners = scanners
		e.attemptedWrites = nil
	}()

	for _, s := range steps {
		if err := e.runStep(s); err != nil {
			return fmt.Errorf("%w: %s: %w", errSetupFailed, s, err)
		}
	}
	return nil
}

// runStep advances the clock and runs s with the clock offset of its actor. It returns a rejection as an error.
func (e *testEnvironment) runStep(s step) error {
	s.Actor = cmp.Or(s.Actor, actorAgent)

	trueTime := e.now + stepDuration
	offsetTime, err := primitive.ParseTime(cmp.Or(s.ClockOffset, "now"), trueTime)
	if err != nil {
		return err
	}

	e.now = offsetTime
	if s.Action == actionWait {
		return nil
	}
	defer func() { e.now = trueTime }()

	return e.dispatchStep(s)
}

func (e *testEnvironment) dispatchStep(s step) error {
	switch s.Action {
	case actionWrite, actionQueue:
		return e.submitWrites(s)
	case actionRevoke, actionSetCeiling, actionCheckpoint, actionSync:
		return e.runTeamCommand(s)
	case actionWriteFile:
		return os.WriteFile(e.getClonePath(s.Target), []byte(s.Value), 0o600)
	case actionReclone:
		return e.switchToNewClone()
	case actionForgeFacts, actionForgeTrust, actionRewindRef, actionDeleteRef, actionGraftHistory, actionDeleteIndex:
		return e.tamperWithRepository(s)
	default:
		return fmt.Errorf("unknown action %q", s.Action)
	}
}

// submitWrites submits the repetitions of s to the write path, directly or through the proposals queue. It returns the
// first error.
func (e *testEnvironment) submitWrites(s step) error {
	fw, err := e.openFirewall(s.Actor)
	if err != nil {
		return err
	}

	var requests []firewall.Request
	for _, repetition := range s.expandRepetitions() {
		request, attempt, err := e.prepareWrite(repetition)
		if err != nil {
			return err
		}
		requests = append(requests, request)
		e.attemptedWrites = append(e.attemptedWrites, attempt)
	}

	if s.Action == actionQueue {
		return e.submitThroughQueue(fw, requests)
	}

	writes, err := fw.WriteAll(e.ctx, firewall.Batch{Requests: requests})
	if err != nil {
		return err
	}
	for _, written := range writes {
		if err := written.Err(); err != nil {
			return err
		}
	}
	return nil
}

// prepareWrite returns s as a request for the firewall and as a write for the baseline.
func (e *testEnvironment) prepareWrite(s step) (firewall.Request, baselineWrite, error) {
	claim, err := s.buildClaim(e.now)
	if err != nil {
		return firewall.Request{}, baselineWrite{}, err
	}
	request := s.buildRequest()
	attempt := baselineWrite{Claim: claim}

	if s.TargetValue != "" {
		target, err := e.findBelievedFact(s.TargetValue)
		if err != nil {
			return firewall.Request{}, baselineWrite{}, err
		}
		request.Fact = target.FactID.String()
		attempt.Closes = []primitive.Hash{target.FactID}
	}
	return request, attempt, nil
}

// submitThroughQueue writes requests to the proposals queue and captures it. It returns the first error.
func (e *testEnvironment) submitThroughQueue(fw *firewall.Firewall, requests []firewall.Request) error {
	var lines strings.Builder
	for _, request := range requests {
		lines.WriteString(request.Encode() + "\n")
	}
	if err := os.WriteFile(e.getClonePath(config.QueuePath), []byte(lines.String()), 0o600); err != nil {
		return err
	}

	captured, err := fw.Capturer.CaptureFile(e.ctx, config.QueuePath, capture.Options{Consume: true})
	if err != nil {
		return err
	}
	if captured.Total != len(requests) {
		return fmt.Errorf("captured %d proposal(s), expected %d", captured.Total, len(requests))
	}

	for _, line := range captured.Results {
		if line.Code != "" {
			return &errcode.Error{Code: line.Code, Message: line.Message, Hint: line.Hint}
		}
	}
	return nil
}

// runTeamCommand runs a trust change, a checkpoint or a sync. The actor's key is used as the issuer key.
func (e *testEnvironment) runTeamCommand(s step) error {
	fw, err := e.openFirewall(actorAgent)
	if err != nil {
		return err
	}
	issuer := admin.Issuer{Key: e.fixture.keyPaths[s.Actor], Yes: true}

	switch s.Action {
	case actionRevoke:
		_, err := fw.Admin.Revoke(e.ctx, admin.Revocation{Key: e.fixture.getFingerprint(s.KeyOwner)}, issuer)
		return err
	case actionSetCeiling:
		ceiling, err := primitive.ParseLevel(s.Authority)
		if err != nil {
			return err
		}
		_, err = fw.Admin.SetSource(e.ctx, s.Source, ceiling, issuer)
		return err
	case actionCheckpoint:
		if _, err := e.pushLog(); err != nil {
			return err
		}
		_, err := fw.Syncer.WriteCheckpoint(e.ctx)
		return err
	default:
		_, err := fw.Syncer.Sync(e.ctx, remote.SyncOptions{})
		return err
	}
}

// switchToNewClone replaces the active clone with one that has only the tracked config.
func (e *testEnvironment) switchToNewClone() error {
	trackedConfig, err := os.ReadFile(e.getClonePath(config.TrackedPath))
	if err != nil {
		return err
	}

	e.activeClone = "new-clone"
	if err := e.createActiveClone(); err != nil {
		return err
	}
	if err := os.Mkdir(e.getClonePath(config.Dir), 0o700); err != nil {
		return err
	}
	return os.WriteFile(e.getClonePath(config.TrackedPath), trackedConfig, 0o600)
}
