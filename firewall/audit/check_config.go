package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dent8/firewall/audit/change"
	"dent8/firewall/config"
	"dent8/firewall/internal/store"
	"dent8/firewall/result"
)

// selectEffectiveConfig applies the config of the base, so that a change cannot choose the root of trust under which it
// is checked. It returns a warning for each security-relevant setting that the change alters.
func (c *checkRun) selectEffectiveConfig(ctx context.Context) ([]CheckFinding, error) {
	baseConfig := c.ws.Config
	if c.options.Base != "" {
		content, err := c.change.After.ReadBlob(ctx, c.change.Base+":"+config.TrackedPath)
		if err == nil {
			baseConfig, err = config.ParseTracked(string(content))
		}
		if err != nil {
			return nil, fmt.Errorf("in the base: %w", err)
		}
		c.ws = c.ws.WithConfig(baseConfig)
	}
	c.proposedConfig = baseConfig

	content, isChanged, err := c.change.ReadVersion(ctx, config.TrackedPath)
	if err != nil || !isChanged {
		return nil, err
	}
	c.proposedConfig, err = config.ParseTracked(string(content))
	if err != nil || c.options.Base == "" {
		return nil, err
	}

	c.introducesPin = baseConfig.Log == ""
	isPinAccepted := c.options.AcceptPin != "" && c.options.AcceptPin == string(c.proposedConfig.Log)
	if c.introducesPin || isPinAccepted {
		c.ws = c.ws.WithConfig(c.proposedConfig)
	}
	return listSettingChanges(baseConfig, c.proposedConfig, content), nil
}

// A sensitiveSetting is a key of the tracked config whose change a reviewer must notice.
type sensitiveSetting struct {
	name        string
	value       string
	consequence string
}

func listSensitiveSettings(tracked config.Tracked) []sensitiveSetting {
	budget := ""
	if tracked.Budget != nil {
		budget = strconv.Itoa(*tracked.Budget)
	}
	return []sensitiveSetting{
		{
			name:        "log",
			value:       string(tracked.Log),
			consequence: "the pin is the root of trust: confirm it with the log's founder before you merge",
		},
		{
			name:        "checkpoint",
			value:       string(tracked.Checkpoint),
			consequence: "an earlier checkpoint, or none, would hide a rollback",
		},
		{name: "remote", value: tracked.Remote, consequence: "facts will be pushed to that remote"},
		{name: "remote_ref", value: tracked.RemoteRef, consequence: "facts will be pushed to that ref"},
		{name: "budget", value: budget, consequence: "a lower budget omits facts from every pack"},
		{name: "fail_on", value: strings.Join(tracked.FailOn, ", "), consequence: "it applies to later changes"},
	}
}

// listSettingChanges compares two configs. newContent is the file that newConfig was parsed from.
func listSettingChanges(oldConfig, newConfig config.Tracked, newContent []byte) []CheckFinding {
	var findings []CheckFinding
	oldSettings := listSensitiveSettings(oldConfig)
	for i, setting := range listSensitiveSettings(newConfig) {
		oldValue := oldSettings[i].value
		if oldValue == setting.value {
			continue
		}

		text := fmt.Sprintf("%s changes from %s to %s; %s",
			setting.name, cmp.Or(oldValue, "nothing"), cmp.Or(setting.value, "nothing"), setting.consequence)
		findings = append(findings, CheckFinding{
			Class: FindingConfig,
			Text:  text,
			File:  config.TrackedPath,
			Line:  findLineNumber(newContent, setting.name+" ="),
		})
	}
	return findings
}

// findConfigProblems reports the settings of the proposed config that have no effect. With Staged it does so only if
// the commit changes the file, so that a teammate's setting blocks no other commit.
func (c *checkRun) findConfigProblems(context.Context) ([]CheckFinding, error) {
	isConfig := func(file change.File) bool { return file.Path == config.TrackedPath }
	if c.options.Staged && !slices.ContainsFunc(c.change.Files, isConfig) {
		return nil, nil
	}

	var findings []CheckFinding
	for _, problem := range c.proposedConfig.Problems {
		findings = append(findings, CheckFinding{
			Class: FindingConfig,
			Text:  problem.Message,
			Fails: problem.FailsCheck(),
			File:  config.TrackedPath,
		})
	}
	return findings, nil
}

// checkProposedPin compares the pin and the checkpoint that the change proposes with the log.
func (c *checkRun) checkProposedPin(tx *store.Tx) []CheckFinding {
	effective := c.ws.Config
	proposed := c.proposedConfig
	if c.options.Base == "" || proposed.Log != tx.LogID {
		return nil
	}

	// Elsewhere a successor is accepted for the log that it names, but anyone can create one.
	if effective.Log != "" && effective.Log != tx.LogID {
		text := fmt.Sprintf("the base pins log %s, and this change replaces it; "+
			"once its founder has confirmed that, give --accept-pin %s", effective.Log.Short(), tx.LogID)
		return []CheckFinding{{Class: result.FindingMismatch, Text: text, Fails: true, File: config.TrackedPath}}
	}

	isNewCheckpoint := proposed.Checkpoint != effective.Checkpoint && proposed.Checkpoint != ""
	if isNewCheckpoint && !tx.Index.HasCommit(proposed.Checkpoint) {
		return []CheckFinding{{
			Class: result.FindingRollback,
			Text: fmt.Sprintf("the log does not contain the new checkpoint %s, so no clone would get a pack",
				proposed.Checkpoint.Short()),
			Fails: true,
			File:  config.TrackedPath,
			Fixes: []Fix{{Purpose: "push it", Command: "dent8 sync"}},
		}}
	}
	return nil
}
