package audit

import (
	"bytes"
	"context"
	"fmt"

	"dent8/firewall/instructions"
	"dent8/firewall/internal/view"
	"dent8/firewall/query"
)

// A managedBlock is the managed block of a checked file.
type managedBlock struct {
	block *instructions.Block
	path  string
	// exportFix rewrites the block.
	exportFix Fix
	// inheritedKeys identifies the entries and lines that existed before the change. They do not fail the check,
	// because its author did not write them, and they may name facts that this clone has not fetched yet.
	inheritedKeys map[string]bool
}

// parseManagedBlock adds the managed block of a file, if any, to c.blocks. It returns the findings that need no log.
func (c *checkRun) parseManagedBlock(ctx context.Context, filePath string, content []byte) ([]CheckFinding, error) {
	document, parseErr := instructions.Parse(content)
	if parseErr != nil {
		if !bytes.Contains(content, []byte(managedBlockMarker)) {
			return nil, nil
		}
		text := "the managed block cannot be read: " + parseErr.Error()
		return []CheckFinding{{Class: FindingHandEdited, Fails: true, File: filePath, Text: text}}, nil
	}
	if document.Block == nil {
		return nil, nil
	}

	inheritedKeys, err := c.readInheritedKeys(ctx, filePath)
	if err != nil {
		return nil, err
	}
	managed := managedBlock{
		block: document.Block,
		path:  filePath,
		exportFix: Fix{
			Purpose: "rewrite the block",
			Command: "dent8 export --target " + c.ws.FormatPathArgument(filePath),
		},
		inheritedKeys: inheritedKeys,
	}
	c.blocks = append(c.blocks, managed)

	var findings []CheckFinding
	for _, line := range managed.block.UnrecognizedLines {
		const text = "this line of the managed block is not a receipt; move it out of the block, or assert it as a fact"
		findings = append(findings, managed.newEditFinding(line.Number, getLineKey(line), text))
	}
	return findings, nil
}

func (c *checkRun) readInheritedKeys(ctx context.Context, filePath string) (map[string]bool, error) {
	versions, err := c.change.ReadEarlierVersions(ctx, filePath)
	keys := map[string]bool{}
	for _, version := range versions {
		document, err := instructions.Parse(version)
		if err != nil || document.Block == nil {
			continue
		}
		for _, line := range document.Block.UnrecognizedLines {
			keys[getLineKey(line)] = true
		}
		for _, receipt := range document.Block.Receipts {
			keys[getEntryKey(receipt.Entry)] = true
		}
	}
	return keys, err
}

func getLineKey(line instructions.UnrecognizedLine) string {
	return "line " + line.Text
}

// getEntryKey covers every field, because an entry can span several lines and depends on the headings above it.
func getEntryKey(entry instructions.Entry) string {
	return fmt.Sprintf("entry %#v", entry)
}

func (b managedBlock) newEditFinding(lineNumber int, key, text string) CheckFinding {
	return CheckFinding{
		Class: FindingHandEdited,
		Text:  text,
		Fails: !b.inheritedKeys[key],
		File:  b.path,
		Line:  lineNumber,
		Fixes: []Fix{b.exportFix},
	}
}

// checkReceipts compares the receipts of c.blocks with the log.
func (c *checkRun) checkReceipts(v *view.View) []CheckFinding {
	var findings []CheckFinding
	for _, managed := range c.blocks {
		findings = append(findings,
			managed.listReceiptFindings(query.VerifyReceiptsInView(v, managed.block.Receipts))...)
	}
	return findings
}

// listReceiptFindings returns one finding for each edited or unknown receipt, and one for all outdated receipts.
func (b managedBlock) listReceiptFindings(verdicts []query.ReceiptVerdict) []CheckFinding {
	var findings []CheckFinding
	outdated := CheckFinding{Class: FindingOutdated, File: b.path, Fixes: []Fix{b.exportFix}}
	outdatedCount := 0

	for i, verdict := range verdicts {
		lineNumber := b.block.Receipts[i].Line
		key := getEntryKey(b.block.Receipts[i].Entry)
		switch verdict.State {
		case query.ReceiptEdited:
			findings = append(findings, b.newEditFinding(lineNumber, key, "this receipt was edited: "+verdict.Reason))
		case query.ReceiptUnknown:
			const text = "this receipt names a fact that is not in the log: " +
				"it is invented, or not pushed or fetched yet"
			finding := b.newEditFinding(lineNumber, key, text)
			finding.Fixes = []Fix{{Purpose: "share facts", Command: "dent8 sync"}, b.exportFix}
			findings = append(findings, finding)
		case query.ReceiptOutdated:
			if outdatedCount == 0 {
				outdated.Line = lineNumber
				outdated.Text = "this receipt is out of date: " + verdict.Reason
			}
			outdatedCount++
		}
	}

	if outdatedCount > 1 {
		outdated.Text += fmt.Sprintf("; so are %d more", outdatedCount-1)
	}
	if outdatedCount > 0 {
		findings = append(findings, outdated)
	}
	return findings
}
