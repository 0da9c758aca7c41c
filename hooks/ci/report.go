package ci

import (
	"fmt"
	"os"
	"strings"

	"dent8/firewall/audit"
	"dent8/internal/environ"
	"dent8/internal/fsutil"
	"dent8/internal/safetext"
)

// maxSummaryBytes is half of the 1 MiB above which GitHub discards a step summary, because the step may add its own.
const maxSummaryBytes = 512 << 10

// FormatAnnotations returns the findings of check as GitHub workflow commands, one per line, followed by its summary.
func FormatAnnotations(check *audit.CheckResult) string {
	messageEscaper := strings.NewReplacer("%", "%25", "\n", "%0A")
	propertyEscaper := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")

	var output strings.Builder
	for _, finding := range check.Details {
		fmt.Fprintf(&output, "::%s ", formatSeverity(finding))
		if finding.File != "" {
			fmt.Fprintf(&output, "file=%s,", propertyEscaper.Replace(safetext.EscapeLine(finding.File)))
		}
		if finding.Line != 0 {
			fmt.Fprintf(&output, "line=%d,endLine=%d,", finding.Line, max(finding.Line, finding.EndLine))
		}

		message := messageEscaper.Replace(strings.Join(formatFindingLines(finding), "\n"))
		fmt.Fprintf(&output, "title=dent8 %s::%s\n", finding.Class, message)
	}
	return output.String() + "dent8 " + check.Summary + "\n"
}

// AppendSummary appends the findings of check to the file GITHUB_STEP_SUMMARY, if env sets that variable.
func AppendSummary(env environ.Env, check *audit.CheckResult) error {
	path := env.Get("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return fsutil.WriteAndClose(file, formatSummary(check))
}

// formatSummary returns the findings of check as Markdown, omitting those that exceed maxSummaryBytes.
func formatSummary(check *audit.CheckResult) []byte {
	summary := fmt.Appendf(nil, "\n### dent8 %s\n", check.Summary)
	for index, finding := range check.Details {
		// Text in an indented code block is not markup, and cannot end the block.
		codeBlock := "    " + strings.Join(formatFindingLines(finding), "\n    ")
		section := fmt.Sprintf("\n**%s %s**\n\n%s\n", formatSeverity(finding), finding.Class, codeBlock)
		if len(summary)+len(section) > maxSummaryBytes {
			return fmt.Appendf(summary, "\nThe step's log has %d more.\n", len(check.Details)-index)
		}
		summary = append(summary, section...)
	}
	return summary
}

func formatSeverity(finding audit.CheckFinding) string {
	if finding.Fails {
		return "error"
	}
	return "warning"
}

// formatFindingLines returns the message of finding and its fixes, each escaped to a single line.
func formatFindingLines(finding audit.CheckFinding) []string {
	lines := []string{safetext.EscapeLine(finding.Message())}
	for _, fix := range finding.Fixes {
		lines = append(lines, safetext.EscapeLine(fix.Purpose+": "+fix.Command))
	}
	return lines
}
