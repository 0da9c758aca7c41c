// Package inbox stores the proposals that the firewall rejected, with the reason, until a person reviews them.
//
// The inbox is local to one clone and is never pushed. No scanner has accepted its text.
package inbox

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"

	"dent8/contentcheck"
	"dent8/firewall/state"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// An Item is one rejected proposal.
type Item struct {
	// ID is set by [Add].
	ID string `json:"id"`
	// Proposal is the original line, or "" if it contained a credential.
	Proposal string         `json:"proposal"`
	Code     errcode.Code   `json:"code"`
	Message  string         `json:"message"`
	At       primitive.Time `json:"at"`
}

// ComputeID returns the inbox ID of a proposal.
func ComputeID(proposal string) string { return primitive.Sum(proposal).String()[:12] }

// List returns the items, oldest first.
func List(dir state.Dir) ([]Item, error) {
	content, err := dir.Read(state.Inbox)
	if err != nil {
		return nil, err
	}
	return parseItems(content), nil
}

// parseItems returns one item per line. A corrupt line also becomes an item, so that it is preserved and does not
// block a capture.
func parseItems(content string) []Item {
	var items []Item
	for line := range strings.Lines(content) {
		var item Item
		if json.Unmarshal([]byte(line), &item) != nil {
			line = strings.ToValidUTF8(strings.TrimSpace(line), "\ufffd")
			item = Item{
				ID:       ComputeID(line),
				Proposal: line,
				Code:     errcode.InvalidArgument,
				Message:  "this line of the inbox is corrupt",
			}
		}
		items = append(items, item)
	}
	return items
}

// Add appends newItems, except for duplicates. It does not store the text of a proposal that contains a credential.
func Add(ctx context.Context, dir state.Dir, newItems []Item) error {
	if len(newItems) == 0 {
		return nil
	}

	return updateItems(ctx, dir, func(items []Item) []Item {
		storedIDs := map[string]bool{}
		for _, item := range items {
			storedIDs[item.ID] = true
		}

		for _, item := range newItems {
			if item.Code == errcode.CredentialDetected || contentcheck.FindCredential(item.Proposal) != "" {
				item.Proposal = ""
			}

			item.ID = ComputeID(item.Proposal)
			if !storedIDs[item.ID] {
				storedIDs[item.ID] = true
				items = append(items, item)
			}
		}
		return items
	})
}

// Remove deletes the items with the given IDs.
func Remove(ctx context.Context, dir state.Dir, ids ...string) error {
	return updateItems(ctx, dir, func(items []Item) []Item {
		return slices.DeleteFunc(items, func(item Item) bool { return slices.Contains(ids, item.ID) })
	})
}

// updateItems replaces the items with the result of update, under the lock of [state.Dir.Edit].
func updateItems(ctx context.Context, dir state.Dir, update func([]Item) []Item) error {
	return dir.Edit(ctx, state.Inbox, func(oldContent string) (string, error) {
		var content strings.Builder
		for _, item := range update(parseItems(oldContent)) {
			if err := json.MarshalWrite(&content, item, jsontext.AllowInvalidUTF8(true)); err != nil {
				return "", err
			}
			content.WriteByte('\n')
		}
		return content.String(), nil
	})
}
