package audit

import (
	"context"
	"fmt"

	"dent8/firewall/audit/lint"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
)

// FindingBrokenReference is the class of a warning that the change removes a path, a task or an identifier that an
// instruction file or a fact names.
const FindingBrokenReference = "BROKEN-REFERENCE"

// checkFileReferences returns the references in instruction files that the change breaks. It sets c.references if the
// change can break any.
func (c *checkRun) checkFileReferences(ctx context.Context) ([]CheckFinding, error) {
	_, err := store.New(c.ws, store.Options{}).GetLogID()
	isSharedHook := c.options.Staged && err != nil // it must stay silent in a repository that does not use dent8
	if c.change.Before == nil || isSharedHook {
		return nil, nil
	}

	c.references, err = lint.OpenChange(ctx, c.ws.Repo, c.change.Base)
	if err != nil || c.references == nil {
		return nil, err
	}
	broken, err := c.references.CheckFiles(ctx)

	var findings []CheckFinding
	for _, reference := range broken {
		finding := CheckFinding{
			Class: FindingBrokenReference, Text: reference.Message, File: reference.File, Line: reference.Line,
		}
		if reference.Replacement != "" {
			command := "dent8 lint --fix " + c.ws.FormatPathArgument(reference.File)
			finding.Fixes = []Fix{{Purpose: "update the file", Command: command}}
		}
		findings = append(findings, finding)
	}
	return findings, err
}

// checkFactReferences returns the references in the text of believed facts that the change breaks. It omits drifted
// facts, which have their own finding.
func (c *checkRun) checkFactReferences(ctx context.Context, v *view.View) []CheckFinding {
	if c.references == nil {
		return nil
	}

	var values []view.StreamValue
	var texts []string
	for stream := range v.Tx.Index.OpenStreams(nil) {
		for _, value := range v.ListBelievedValues(stream) {
			if !value.IsQuarantined {
				values = append(values, value)
				texts = append(texts, value.Fact.Value.Text)
			}
		}
	}

	var findings []CheckFinding
	for index, broken := range c.references.CheckTexts(ctx, texts) {
		if len(broken) == 0 || v.Describe(values[index]).IsDrifted() {
			continue
		}
		f := values[index].Fact
		for _, reference := range broken {
			text := fmt.Sprintf("%s (fact %s, %s): %s", f.Name, f.ID.Short(), f.Authority, reference.Message)
			findings = append(findings, CheckFinding{Class: FindingBrokenReference, Text: text})
		}
	}
	return findings
}
