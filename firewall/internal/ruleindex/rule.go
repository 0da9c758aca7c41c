package ruleindex

import (
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/instructions/rules"
	"dent8/firewall/search"
	"dent8/internal/agenthost"
	"dent8/internal/primitive"
)

// A Rule is an indexed rule. Copies of it in several files are one Rule, with the location of the first.
type Rule struct {
	File      string   `json:"file"`
	Line      int      `json:"line"`
	Text      string   `json:"text"`
	Heading   string   `json:"heading,omitempty"`
	AppliesTo []string `json:"applies_to,omitempty"`
	// Origins are the instruction files through which a host can load the rule or a copy of it.
	Origins []agenthost.Origin `json:"origins,omitempty"`
	// Length is [search.Details.Length].
	Length int `json:"length"`
}

// Applicability returns the heading and the path scope of the rule.
func (r *Rule) Applicability() fact.Applicability {
	return fact.Applicability{AppliesTo: r.AppliesTo, Heading: r.Heading}
}

// ComputeScanHash returns the key of a scanner's verdict on the rule. It covers all text that an agent receives.
func (r *Rule) ComputeScanHash() primitive.Hash {
	scope := strings.Join(r.AppliesTo, "\x00")
	return primitive.Sum("dent8 rule scan", strings.Join([]string{r.File, r.Heading, r.Text, scope}, "\x00"))
}

// ComputeContentID returns the result of [ComputeContentID] for the rule.
func (r *Rule) ComputeContentID() primitive.Hash { return ComputeContentID(r.Text, r.Applicability()) }

// ComputeContentID returns the identity of a rule, or of a fact that restates one. It depends on the words of text,
// the path scope and the innermost heading, so it is unaffected by line wrapping and by the title of the file.
func ComputeContentID(text string, applicability fact.Applicability) primitive.Hash {
	words := strings.Fields(text)
	if len(words) > 1 && slices.Contains([]string{"-", "*", "+"}, words[0]) {
		words = words[1:]
	}

	titles := strings.Split(applicability.Heading, rules.HeadingSeparator)
	title := titles[len(titles)-1]
	if strings.HasSuffix(title, ".md") && rules.IsFile(title) {
		title = ""
	}

	var globs []string
	for _, glob := range applicability.AppliesTo {
		normalized, _ := search.NormalizeGlob(glob) // an invalid glob matches nothing, like the empty string
		globs = append(globs, strings.TrimSuffix(normalized, "/**"))
	}
	slices.Sort(globs)

	parts := []string{"dent8 rule", strings.Join(words, " "), strings.Join(strings.Fields(title), " ")}
	return primitive.Sum(append(parts, globs...)...)
}
