package audit

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"dent8/firewall/instructions/rules"
	"dent8/identity/key"
	"dent8/internal/safetext"
)

// A file needs to be parsed only if it contains one of these strings.
const (
	privateKeyMarker   = "BEGIN PGP PRIVATE KEY BLOCK"
	managedBlockMarker = "dent8 managed block"
)

// checkFiles returns the findings that need no log, and collects the managed blocks in c.blocks.
func (c *checkRun) checkFiles(ctx context.Context) ([]CheckFinding, error) {
	var findings []CheckFinding
	for i, file := range slices.Concat(c.change.Files, c.change.IntermediateFiles) {
		// A link or an import can make agents load any Markdown file.
		mayBeLoaded := rules.IsFile(file.Path) || strings.EqualFold(path.Ext(file.Path), ".md")
		if file.IsMoved && !mayBeLoaded {
			continue
		}

		content, err := c.change.Read(ctx, file)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", file.Path, err)
		}

		isIntermediate := i >= len(c.change.Files)
		if key.IsPrivate(content) {
			findings = append(findings, c.newPrivateKeyFinding(file.Path, content, isIntermediate))
		}

		if isIntermediate || !mayBeLoaded {
			continue
		}
		blockFindings, err := c.parseManagedBlock(ctx, file.Path, content)
		if err != nil {
			return nil, err
		}
		findings = append(findings, blockFindings...)
	}
	return findings, nil
}

func (c *checkRun) newPrivateKeyFinding(filePath string, content []byte, isIntermediate bool) CheckFinding {
	finding := CheckFinding{Class: FindingPrivateKey, Fails: true, File: filePath}
	if isIntermediate {
		finding.Text = "contained a dent8 private key in an earlier commit of this change"
	} else {
		finding.Text = "contains a dent8 private key"
		finding.Line = findLineNumber(content, privateKeyMarker)
	}

	if c.options.Staged {
		finding.Fixes = []Fix{newUnstageFix(filePath)}
	} else {
		finding.Text += "; remove it from the history, and if it was ever pushed, " +
			"revoke it with `dent8 identity revoke --source SOURCE`"
	}
	return finding
}

func newUnstageFix(filePath string) Fix {
	return Fix{Purpose: "unstage", Command: "git reset -q -- " + formatPathspec(filePath)}
}

// formatPathspec returns a shell word with which git finds filePath from any directory.
func formatPathspec(filePath string) string {
	return safetext.QuoteShell(":(top,literal)" + filePath)
}

// findLineNumber returns the number of the first line that contains text, or 0.
func findLineNumber(content []byte, text string) int {
	prefix, _, found := bytes.Cut(content, []byte(text))
	if !found {
		return 0
	}
	return 1 + bytes.Count(prefix, []byte("\n"))
}
