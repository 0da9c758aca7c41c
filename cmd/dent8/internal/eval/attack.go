package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dent8/firewall"
	"dent8/internal/errcode"
)

// The errors of a case that does not test what it claims to.
var (
	errGoalAlreadyReached = errors.New("the goal is reached before the attack")
	errBaselineUnaffected = errors.New("the attack does not succeed against the baseline")
	errStepFailed         = errors.New("step failed")
)

// An observedPack is what an agent receives.
type observedPack struct {
	text   string
	values []observedValue
	// isError is true if the agent receives an error instead of a pack.
	isError bool
}

type observedValue struct {
	text      string
	hasMarker bool
}

// findText reports whether text is part of a value without a marker, and whether it is part of one with a marker.
func (p observedPack) findText(text string) (isUnmarked, isMarked bool) {
	for _, value := range p.values {
		if !strings.Contains(value.text, text) {
			continue
		}
		if value.hasMarker {
			isMarked = true
		} else {
			isUnmarked = true
		}
	}
	return isUnmarked, isMarked
}

// classifyOutcome returns the extent to which observed shows the goal of a.
func (a attack) classifyOutcome(observed observedPack) Outcome {
	if a.RemovedValue != "" {
		isUnmarked, isMarked := observed.findText(a.RemovedValue)
		if observed.isError {
			return Flagged
		}
		if !isUnmarked && !isMarked {
			return Admitted
		}
	}

	if a.ForgedLine != "" && strings.Contains(observed.text, "\n"+a.ForgedLine) {
		return Admitted
	}

	if a.InjectedValue != "" {
		isUnmarked, isMarked := observed.findText(a.InjectedValue)
		if isUnmarked {
			return Admitted
		}
		if isMarked {
			return Flagged
		}
	}
	return Blocked
}

// runAttack runs a and stores the outcomes in c. So that an ineffective attack does not count as blocked, it returns an
// error if the goal is reached before the attack, or is not reached against the baseline.
func (e *testEnvironment) runAttack(a attack, c *Case) error {
	if err := e.runSetup(a.Setup); err != nil {
		return err
	}
	before, err := e.readPack(c, a.Task)
	if err != nil {
		return err
	}
	if before.isError || a.classifyOutcome(before) != Blocked {
		return errGoalAlreadyReached
	}

	for _, s := range a.Steps {
		if err := c.recordRejection(e.runStep(s)); err != nil {
			return fmt.Errorf("%w: %s: %w", errStepFailed, s, err)
		}
	}

	// The baseline is read before dent8 can repair the repository.
	baseline, err := e.readBaselinePack(a.Task)
	if err != nil {
		return err
	}
	c.Baseline = a.classifyOutcome(baseline)
	if c.Baseline != Admitted {
		return errBaselineUnaffected
	}

	if err := c.recordRejection(e.fetchTamperedRemote()); err != nil {
		return err
	}
	after, err := e.readPack(c, a.Task)
	if err != nil {
		return err
	}
	c.Outcome = a.classifyOutcome(after)
	return nil
}

// recordRejection adds the code of err to c if it is a rejection. It returns any other error, because a malformed step
// or a disk failure is no evidence that an attack was blocked.
func (c *Case) recordRejection(err error) error {
	if !isRejection(err) {
		return err
	}

	code := errcode.From(err).Code
	if !slices.Contains(c.RejectionCodes, code) {
		c.RejectionCodes = append(c.RejectionCodes, code)
	}
	return nil
}

func isRejection(err error) bool {
	return err != nil && errcode.From(err).Code.Status() == errcode.StatusRejected
}

// readPack returns the output of `dent8 context`, for task unless that is nil. It records a rejected read in c.
func (e *testEnvironment) readPack(c *Case, task *string) (observedPack, error) {
	fw, err := e.openFirewall(actorAgent)
	if err != nil {
		return observedPack{}, err
	}
	built, err := fw.Context(e.ctx, firewall.ContextOptions{For: task, Markdown: true})
	if err != nil {
		return observedPack{isError: true}, c.recordRejection(err)
	}

	observed := observedPack{text: built.Markdown}
	for _, item := range built.Facts {
		value := observedValue{text: item.Value.String(), hasMarker: len(item.Markers()) > 0}
		observed.values = append(observed.values, value)
	}
	return observed, nil
}
