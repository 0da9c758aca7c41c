package result

import "dent8/internal/primitive"

// A Rule is a rule of an instruction file at HEAD. It is not signed and is not in the log.
type Rule struct {
	// ID depends only on the content of the rule, so it is unaffected by edits elsewhere in the file.
	ID primitive.Hash `json:"-"`
	// File is relative to the repository root.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Heading string `json:"heading"`
	// AppliesTo is the path scope. A rule without one applies everywhere.
	AppliesTo []string `json:"applies_to"`
	// Flags contains content-flagged if a scanner flagged the rule.
	Flags []string `json:"flags,omitempty"`
	// Score is the relevance to a query. It is comparable only among rules.
	Score float64 `json:"score"`
}
