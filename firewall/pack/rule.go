package pack

import (
	"fmt"

	"dent8/firewall/fact"
)

const rulesHeader = "\n### Rules from instruction files\n\n"

// A RuleLine is a rule of an instruction file.
type RuleLine struct {
	File string
	Line int
	Text string
	fact.Applicability
	Flags []string
	// MaxChars is like [Line.MaxChars].
	MaxChars int
}

// AddRule adds rule to a ranked pack if it fits, and reports whether it did. Add the rules after the facts above low
// authority, and before those of low authority.
func (p *Pack) AddRule(rule RuleLine) bool {
	if rule.MaxChars == 0 && !p.limit.IsZero() {
		rule.MaxChars = MaxValueChars
	}

	label := formatNoteLabel(rule.Applicability)
	head, tail := formatNoteText(rule.Text, getItemIndent(label != ""), rule.MaxChars)
	head += fmt.Sprintf(" [%s:%d]", EscapeInline(rule.File), rule.Line)
	for _, flag := range rule.Flags {
		head += " [" + flag + "]"
	}

	rendered := renderedLine{label: label, text: head + tail + "\n"}
	return p.addRendered(section{header: rulesHeader}, rendered, rendered.text)
}
