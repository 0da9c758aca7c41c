package remote

import (
	"fmt"
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/proposal"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// listVoidWriteWarnings returns a warning for each of this clone's writes that a trust change has voided, with the
// command that repeats it.
func (s *Syncer) listVoidWriteWarnings(tx *store.Tx) []string {
	originKey, _ := quarantine.ReadOriginKey(s.ws.State) // without the key, no write is local
	imitations := quarantine.NewImitationChecker(tx.Index)

	var warnings []string
	for entry := range tx.Index.VoidEntries() {
		event := &entry.Event
		if !originKey.IsLocal(event) || event.Op.IsAudit() || tx.Trust().IsAcknowledged(entry.Position) {
			continue
		}
		if isReplaced(tx, event) || imitations.IsRedacted(event) {
			continue
		}
		if warning := s.formatVoidWriteWarning(tx, entry); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// formatVoidWriteWarning returns "" if the write cannot be repeated because its target is void too.
func (s *Syncer) formatVoidWriteWarning(tx *store.Tx, entry *index.Entry) string {
	description := fmt.Sprintf("%s of %s is void (%v)", entry.Op, entry.Name, tx.CheckAuthorization(entry))
	if s.ws.IsAgent() && entry.Authority > primitive.Low {
		return "this clone's " + description + "; ask a person to run `dent8 sync`"
	}

	var lines []string
	closedValues := tx.Stream(entry.Stream()).ListValueHashes(entry.Closes)
	for _, resubmission := range proposal.BuildResubmissions(&entry.Event, closedValues, tx.Stream) {
		lines = append(lines, safetext.QuoteShell(resubmission.Request.Encode()))
	}
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("your %s; once you have a valid key, sign it again: printf '%%s\\n' %s | dent8 capture --as %s",
		description, strings.Join(lines, " "), primitive.SourceName(entry.Source))
}

// isReplaced reports whether a later valid event of at least the same authority has made a void event obsolete.
func isReplaced(tx *store.Tx, void *fact.Event) bool {
	hasManyValues := tx.Trust().Policy(void.Stream()).Values == primitive.Many
	return slices.ContainsFunc(tx.Index.LoadHistory(void.Stream(), false), func(entry *index.Entry) bool {
		return entry.At > void.At && entry.Authority >= void.Authority && (!hasManyValues || entry.Value == void.Value)
	})
}
