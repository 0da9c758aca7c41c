// Package session stores what each agent session has received, so that hooks deliver a fact only once.
//
// A record is a cache in the clone's state: if it is lost or corrupt, facts are delivered again. It contains fact IDs
// and names, paths and relevance scores, but no text of a prompt.
package session

import (
	"slices"
	"time"

	"dent8/firewall/query"
	"dent8/firewall/search"
	"dent8/internal/primitive"
)

// The limits on the lists of a [Record]. The oldest entries are dropped.
const (
	maxTouchedPaths = 32
	maxQueriedFiles = 256
	maxNotices      = 20
)

// A Record is the state of one agent session, or of one subagent in it.
type Record struct {
	Context `json:"context"`

	// Directory is the working directory of the session's first event in the work tree.
	Directory string `json:"directory,omitempty"`
	// TouchedPaths are the files that the agent has read or changed, relative to the root, most recent last.
	TouchedPaths []string `json:"touched_paths,omitempty"`
	// PromptScores contains the relevance of facts to the last prompt that matched any.
	PromptScores search.Scores `json:"prompt_scores,omitempty"`
	// Notices are the outcomes of queued proposals that have not been reported yet.
	Notices []string `json:"notices,omitempty"`
	// TranscriptOffset is the position up to which the file at TranscriptPath was searched for a compaction.
	TranscriptPath   string `json:"transcript_path,omitempty"`
	TranscriptOffset int64  `json:"transcript_offset,omitzero"`
	// LastEventAt is the time of the last start, prompt or tool event.
	LastEventAt time.Time `json:"last_event_at,omitzero"`
}

// A Context is the part of a [Record] that describes the model's context window. A compaction clears it.
type Context struct {
	// HasPack is true once the start pack has been delivered. NeedsPack is true if the next event must deliver it.
	HasPack   bool `json:"has_pack,omitzero"`
	NeedsPack bool `json:"needs_pack,omitzero"`
	// StartContextBytes is the length of the text that contained the start pack.
	StartContextBytes int `json:"start_context_bytes,omitzero"`
	// ResetEvent identifies the start event that cleared the record. Without a timestamp it is kept only until a
	// prompt or tool event follows. Copilot can run a prompt hook between two hooks of one start event.
	ResetEvent StartEvent `json:"reset_event,omitzero"`

	// Delivered contains the IDs of all delivered facts and rules.
	Delivered []primitive.Hash `json:"delivered,omitempty"`
	// Facts are the delivered facts that were in effect at LogVersion.
	Facts      []query.TrackedFact `json:"facts,omitempty"`
	LogVersion primitive.Hash      `json:"log_version,omitzero"`
	// DriftedIDs are the facts that the agent knows to be drifted.
	DriftedIDs []primitive.Hash `json:"drifted_ids,omitempty"`
	// QueriedFiles are the accesses whose facts were delivered since the last prompt or change of the log.
	QueriedFiles []File `json:"queried_files,omitempty"`

	// ReviewedChars and UnreviewedChars are the total sizes of the facts above low, and at low, in packs for a task.
	ReviewedChars   int `json:"reviewed_chars,omitzero"`
	UnreviewedChars int `json:"unreviewed_chars,omitzero"`
	// RuleChars is the total size of the rules of instruction files.
	RuleChars int `json:"rule_chars,omitzero"`
}

// A File is a file that a tool call read or changed.
type File struct {
	// Path is relative to the root of the work tree, with forward slashes.
	Path      string `json:"path"`
	IsChanged bool   `json:"is_changed,omitzero"`
}

// WasDelivered reports whether the fact or rule with the given ID is in the agent's context.
func (c *Context) WasDelivered(id primitive.Hash) bool { return slices.Contains(c.Delivered, id) }

// AddFact records that a fact was delivered, and tracks its changes.
func (c *Context) AddFact(tracked query.TrackedFact) {
	if !c.WasDelivered(tracked.ID) {
		c.Delivered = append(c.Delivered, tracked.ID)
		c.Facts = append(c.Facts, tracked)
	}
}

// RemoveFact forgets a fact that is no longer in effect, so that it is delivered again if it returns.
func (c *Context) RemoveFact(id primitive.Hash) {
	c.Delivered = slices.DeleteFunc(c.Delivered, func(other primitive.Hash) bool { return other == id })
	c.Facts = slices.DeleteFunc(c.Facts, func(other query.TrackedFact) bool { return other.ID == id })
}

// SetDrifted records whether the agent knows the fact with the given ID to be drifted.
func (c *Context) SetDrifted(id primitive.Hash, isDrifted bool) {
	c.DriftedIDs = slices.DeleteFunc(c.DriftedIDs, func(other primitive.Hash) bool { return other == id })
	if isDrifted {
		c.DriftedIDs = append(c.DriftedIDs, id)
	}
}

// AddQueriedFile records that the facts for file were delivered.
func (c *Context) AddQueriedFile(file File) {
	c.QueriedFiles = appendRecent(c.QueriedFiles, file, maxQueriedFiles)
}

// AddTouchedPath makes path the most recent of TouchedPaths.
func (r *Record) AddTouchedPath(path string) {
	r.TouchedPaths = appendRecent(r.TouchedPaths, path, maxTouchedPaths)
}

// AddNotices stores notices for the next event that can carry context.
func (r *Record) AddNotices(notices []string) {
	for _, notice := range notices {
		r.Notices = appendRecent(r.Notices, notice, maxNotices)
	}
}

// appendRecent moves item to the end of items, and returns the last maxCount elements.
func appendRecent[T comparable](items []T, item T, maxCount int) []T {
	items = append(slices.DeleteFunc(items, func(other T) bool { return other == item }), item)
	return items[max(0, len(items)-maxCount):]
}
