package result

import (
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/internal/primitive"
)

// A Citation is the state of cited content in this checkout.
type Citation struct {
	Path string `json:"path"`
	From int    `json:"from,omitzero"`
	To   int    `json:"to,omitzero"`
	// Kind is empty for a line range or a whole file. Anchor is the text after "#" for [fact.AnchorFragment].
	Kind   fact.AnchorKind `json:"kind,omitempty"`
	Anchor string          `json:"anchor,omitempty"`
	// Matches is true if the cited content is still present. Otherwise Reason describes the change.
	Matches bool   `json:"holds"`
	Reason  string `json:"reason,omitempty"`
	// RenamedTo is the new name of a path that must exist, if git detected a rename.
	RenamedTo string `json:"renamed_to,omitempty"`
}

// String returns the citation in the syntax of --cite, or for a path in the fact's text, that path with a note.
func (c Citation) String() string {
	if c.Kind == fact.AnchorMention {
		return c.Path + " (named in the text)"
	}
	anchor := fact.Anchor{Kind: c.Kind, Target: c.Anchor}
	return fact.Citation{Path: c.Path, From: c.From, To: c.To, Anchor: anchor}.String()
}

// DescribeReason returns Reason, with the new path if there is one.
func (c Citation) DescribeReason() string {
	if c.RenamedTo != "" {
		return c.Reason + " to " + c.RenamedTo
	}
	return c.Reason
}

// A Drift is the change that made a fact drift.
type Drift struct {
	// Commit is nil if the change is not committed, or if this clone does not have the commit.
	Commit *string `json:"commit"`
	// CommitSubject is the first line of the commit's message.
	CommitSubject string `json:"commit_subject,omitempty"`
	IsUncommitted bool   `json:"uncommitted"`
	// Diff is a unified diff from the cited content to its current version. It is "" if that content is unavailable.
	Diff string `json:"diff"`
}

// DescribeCommit returns the abbreviated ID and the subject of the commit, or why there is none.
func (d *Drift) DescribeCommit() string {
	switch {
	case d.Commit != nil:
		return "commit " + (*d.Commit)[:12] + " " + d.CommitSubject
	case d.IsUncommitted:
		return "an uncommitted change"
	}
	return "an unknown change"
}

// IsDrifted reports whether cited content that this branch had has changed.
func (f *Fact) IsDrifted() bool { return slices.Contains(f.Flags, pack.Drifted) }

// IsNotOnBranch reports whether this branch never had the cited content.
func (f *Fact) IsNotOnBranch() bool { return slices.Contains(f.Flags, pack.NotOnBranch) }

// IsDeliverable reports whether an agent may be given the fact. A fact above low authority is always delivered, with
// its markers, because an agent could otherwise remove it by editing a file.
func (f *Fact) IsDeliverable() bool {
	return f.Authority > primitive.Low || !f.IsDrifted() && !f.IsNotOnBranch()
}

// CountOmission adds a fact that is not deliverable to omitted.
func (f *Fact) CountOmission(omitted *pack.Omitted) {
	if f.IsDrifted() {
		omitted.Drifted++
	} else {
		omitted.NotOnBranch++
	}
}

// FindDriftedCitation returns the first citation that does not match.
func (f *Fact) FindDriftedCitation() (Citation, bool) {
	for _, cited := range f.Citations {
		if !cited.Matches {
			return cited, true
		}
	}
	return Citation{}, false
}
