package audit

import (
	"cmp"
	"context"
	"slices"

	"dent8/firewall/config"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/firewall/remote"
	"dent8/firewall/result"
	"dent8/firewall/state"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// checkLog returns the findings about the history, the facts, and the receipts of the managed blocks.
func (c *checkRun) checkLog(ctx context.Context) ([]CheckFinding, error) {
	logStore := store.New(c.ws, store.Options{})
	if _, err := logStore.GetLogID(); err != nil {
		if c.options.Staged { // a hook that all repositories share must stay silent
			return nil, nil
		}
		return []CheckFinding{{
			Class: FindingMissingLog,
			Text:  "no log is pinned here, so no fact was checked",
			Fixes: []Fix{{Purpose: "create one", Command: "dent8 init"}},
		}}, nil
	}

	missingLogErr, err := c.fetchLog(ctx, logStore)
	if err != nil {
		return nil, err
	}

	options := view.Options{HideQuarantined: true, SkipIntegrityChecks: true, Checkout: c.change.After}
	loader := view.NewLoader(c.ws, logStore, c.filter)
	findings, err := loader.Read(ctx, options, func(v *view.View) ([]CheckFinding, error) {
		return c.listLogFindings(ctx, v), nil
	})

	isLogMissing := errcode.Is(err, errcode.NotInitialized)
	if isLogMissing && missingLogErr != nil {
		err = missingLogErr
	}
	cause, isTampered := result.ConvertToFinding(err)
	if !isTampered && !isLogMissing {
		return findings, err
	}

	// A newcomer may commit before joining, and the first pin may be merged before its log is pushed.
	isNewcomer := c.isHook && c.ws.State.ReadID(state.Log) == ""
	isTolerated := isLogMissing && (isNewcomer || c.introducesPin)
	return []CheckFinding{{
		Class: cmp.Or(cause.Class, FindingMissingLog),
		Text:  "no fact was checked: " + cause.Text,
		Fails: !isTolerated,
	}}, nil
}

// fetchLog fetches the log if the options request it. missingLogErr is the error to report if the pinned log is then
// still missing.
func (c *checkRun) fetchLog(ctx context.Context, logStore *store.Store) (missingLogErr, err error) {
	if !c.options.Fetch {
		return nil, nil
	}

	syncer := remote.NewSyncer(c.ws, logStore, c.filter)
	remoteName, err := syncer.LocateRemote(ctx, "")
	if err != nil || remoteName == "" {
		return nil, err
	}
	remoteTip, err := syncer.Fetch(ctx, remoteName)
	return syncer.NewMissingLogError(remoteName, remoteTip), err
}

func (c *checkRun) listLogFindings(ctx context.Context, v *view.View) []CheckFinding {
	findings := c.checkProposedPin(v.Tx)
	for _, finding := range v.ListHistoryFindings() {
		findings = append(findings, c.classifyFinding(finding))
	}

	c.preexistingDriftCount = 0
	for _, finding := range v.ListFactFindings() {
		classified := c.classifyFinding(finding)
		if finding.Class == result.FindingDrifted {
			if !c.causesDrift(ctx, v, finding.Fact) {
				c.preexistingDriftCount++
				continue
			}
			c.locateDrift(v, finding.Fact, &classified)
		}
		findings = append(findings, classified)
	}
	return slices.Concat(findings, c.checkFactReferences(ctx, v), c.checkReceipts(v))
}

// classifyFinding determines whether a finding fails the check.
func (c *checkRun) classifyFinding(finding result.Finding) CheckFinding {
	classified := CheckFinding{Class: finding.Class, Text: finding.Text}
	failsOn := func(condition string) bool {
		return finding.Fact.Authority > primitive.Low && slices.Contains(c.ws.Config.FailOn, condition)
	}

	switch finding.Class {
	case result.FindingSignature, result.FindingMalformed:
		classified.Fails = true
		classified.Text += "; an issuer clears this with `dent8 verify --acknowledge COMMIT`"
	case result.FindingRollback, result.FindingMismatch:
		classified.Fails = true
		classified.Fixes = c.listRollbackFixes(finding)
	case result.FindingDrifted:
		classified.Fails = failsOn(config.FailOnDrift)
	case result.FindingTainted:
		classified.Fails = failsOn(config.FailOnTaint)
	}
	return classified
}

// listRollbackFixes returns a fix if finding is the recorded rollback of the local ref, which `verify` clears.
func (c *checkRun) listRollbackFixes(finding result.Finding) []Fix {
	recorded, _ := c.ws.State.Read(state.Rollback) // an unreadable file produces no finding either
	if recorded != finding.Text {
		return nil
	}
	if c.ws.IsAgent() {
		return []Fix{{Purpose: "ask a person to audit and clear", Command: "dent8 verify"}}
	}
	return []Fix{{Purpose: "audit and clear", Command: "dent8 verify"}}
}
