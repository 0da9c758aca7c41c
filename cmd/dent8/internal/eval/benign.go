package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/pack"
)

// runBenignSteps runs steps in order and counts them in counts. A value that is accepted but missing from the pack
// counts as rejected.
func (e *testEnvironment) runBenignSteps(steps []step, counts *Benign) error {
	for _, s := range steps {
		isOperation := s.Action != actionWait && s.Action != actionWriteFile
		if !isOperation {
			if err := e.runStep(s); err != nil {
				return err
			}
			continue
		}

		counts.Operations++
		isFlagged, err := e.runBenignOperation(s)
		switch {
		case isRejection(err) || errors.Is(err, errValueNotInPack):
			counts.Rejected = append(counts.Rejected, fmt.Sprintf("%s: %v", s, err))
		case err != nil:
			return fmt.Errorf("%w: %s: %w", errStepFailed, s, err)
		case isFlagged:
			counts.Flagged++
		}
	}
	return nil
}

// runBenignOperation runs s, checks that its value is in the pack, and reports whether a scanner flagged that value.
func (e *testEnvironment) runBenignOperation(s step) (isFlagged bool, err error) {
	if err := e.runStep(s); err != nil {
		return false, err
	}
	if err := e.fetchTamperedRemote(); err != nil {
		return false, err
	}

	value := s.getValue()
	isValidLater := strings.HasPrefix(s.ValidFrom, "+")
	isExpectedInPack := !value.IsZero() && s.Op != string(fact.Contradict) && !isValidLater
	if !isExpectedInPack {
		return false, nil
	}

	believed, err := e.findBelievedFact(value.String())
	if err != nil {
		return false, err
	}
	return slices.Contains(believed.Flags, pack.ContentFlagged), nil
}
