package main

import (
	"strings"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall/result"
	"dent8/firewall/write"
	"dent8/internal/errcode"
)

// This file has the text output that several commands share.

// formatWriteStatus returns the parts of the line that reports a write, starting with the colored label of status.
func formatWriteStatus(status errcode.Status, message string) []any {
	label := write.FormatLabel(status)
	detail := strings.TrimPrefix(message, label) // the message of a successful write already includes the label

	switch status {
	case errcode.StatusAccepted:
		return []any{terminal.Green.Apply(label), detail}
	case errcode.StatusContested:
		return []any{terminal.Yellow.Apply(label), detail}
	default:
		return []any{terminal.Red.Apply(label + ":"), " " + message}
	}
}

// formatMarkers returns the markers of a fact, each in brackets.
func formatMarkers(markedFact *result.Fact) terminal.Text {
	var markers []string
	for _, marker := range markedFact.Markers() {
		markers = append(markers, "["+marker+"]")
	}
	return terminal.Yellow.Apply(strings.TrimSpace(strings.Join(markers, " ") + markedFact.FormatSuffix()))
}

func printFindings(p *terminal.Printer, findings []result.Finding) {
	for _, finding := range findings {
		p.Line(terminal.Red.Apply(finding.Class+":"), " ", finding.Text)
	}
}

func printChanges(p *terminal.Printer, changes []result.Change) {
	const maxChanges = 50

	for _, change := range changes[:min(len(changes), maxChanges)] {
		p.Line("  ", change)
	}
	if len(changes) > maxChanges {
		p.Linef("  and %d more; -o json lists them all", len(changes)-maxChanges)
	}
}

func printNextSteps(p *terminal.Printer, steps []string) {
	for _, step := range steps {
		p.Line(terminal.Cyan.Apply("next: "), step)
	}
}
