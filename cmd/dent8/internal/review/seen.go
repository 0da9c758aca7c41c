package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/query"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

const (
	// seenFile, in the clone's state directory, contains one seen key per line.
	seenFile      = "reviewed"
	seenKeyDigits = 32
)

// isDismissible reports whether marking an item as seen resolves reason.
func isDismissible(reason string) bool {
	return reason == query.ReasonNew || reason == pack.ContentFlagged || reason == reasonRequest
}

// computeSeenKey returns the key that records item as seen for reason. It identifies a value, not a fact, so a value
// that an agent asserts again is not new.
func (item *Item) computeSeenKey(reason string) string {
	if item.Request != nil {
		return primitive.Sum(reason, item.Request.Fingerprint, item.Request.Source).String()[:seenKeyDigits]
	}

	first := item.Facts[0]
	return primitive.Sum(reason, string(first.Stream), first.ValueHash.String()).String()[:seenKeyDigits]
}

func (r *Reviewer) loadSeenKeys() (map[string]bool, error) {
	content, err := r.stateDir.Read(seenFile)
	if err != nil {
		return nil, err
	}

	seenKeys := map[string]bool{}
	for seenKey := range strings.FieldsSeq(content) {
		seenKeys[seenKey] = true
	}
	return seenKeys, nil
}

// storeSeenKeys records the dismissible reasons of items in seenFile.
func (r *Reviewer) storeSeenKeys(ctx context.Context, items []*Item) error {
	var lines strings.Builder
	for _, item := range items {
		for _, reason := range item.Reasons {
			if isDismissible(reason) {
				lines.WriteString(item.computeSeenKey(reason) + "\n")
			}
		}
	}

	return r.stateDir.Edit(ctx, seenFile, func(content string) (string, error) {
		return content + lines.String(), nil
	})
}

// markSeen hides the dismissible reasons of items from this clone, and the new facts among them from every clone if
// the reviewer's key permits.
func (r *Reviewer) markSeen(ctx context.Context, items []*Item) (*Result, error) {
	isShared, err := r.shareSeenFacts(ctx, items)
	if err != nil {
		return nil, err
	}
	if err := r.storeSeenKeys(ctx, items); err != nil {
		return nil, err
	}

	scope := "in this clone only"
	if isShared {
		scope = "for every clone"
	}
	marked := newResult(nil, fmt.Sprintf("marked %d item(s) as seen %s", len(items), scope))
	marked.IsShared = isShared
	if len(items) == 1 {
		marked.Item = items[0]
	}
	return marked, nil
}

// shareSeenFacts commits a retrieval of each new fact among items. isShared is false if there is none, or if the
// reviewer has no key above low whose grant covers them.
func (r *Reviewer) shareSeenFacts(ctx context.Context, items []*Item) (isShared bool, err error) {
	newItems := slices.DeleteFunc(slices.Clone(items), func(item *Item) bool { return !item.hasReason(query.ReasonNew) })
	if len(newItems) == 0 {
		return false, nil
	}

	err = r.resolveIdentity(ctx)
	if errcode.Is(err, errcode.IdentityRejected) {
		return false, nil
	}
	if err != nil || !query.CanMarkSeen(r.identity.Source, r.identity.Authority) {
		return false, err
	}

	batch := firewall.Batch{Signer: r.identity.Signer, Atomic: true, SkipInbox: true}
	for _, item := range newItems {
		request := newFactRequest(fact.Retrieved, item.Facts[0])
		request.Source = r.identity.Source
		request.Decision = query.SeenPurpose
		batch.Requests = append(batch.Requests, request)
	}
	_, err = r.fw.WriteAll(ctx, batch)
	if errcode.Is(err, errcode.ScopeViolation) {
		return false, nil
	}
	return err == nil, err
}
