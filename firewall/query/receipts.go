package query

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/instructions"
	"dent8/firewall/internal/view"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// A ReceiptState is the result of comparing a line of a managed block with the log.
type ReceiptState string

// The states of a receipt.
const (
	ReceiptCurrent  ReceiptState = "current"  // it matches what is believed
	ReceiptOutdated ReceiptState = "outdated" // an export could have written it, but would not now
	ReceiptEdited   ReceiptState = "edited"   // it differs from the fact that it names
	ReceiptUnknown  ReceiptState = "unknown"  // the log has no such fact: it is invented, or not fetched yet
)

// A ReceiptVerdict is the state of one receipt.
type ReceiptVerdict struct {
	State ReceiptState `json:"state"`
	// Reason is set unless the receipt is current. It quotes neither the receipt nor a fact.
	Reason string `json:"why,omitempty"`
	// Fact is the current state of the fact that the receipt names. It is nil if that fact is unknown or void.
	Fact *result.Fact `json:"fact"`
}

// VerifyReceipts compares receipts with the log, and returns a verdict for each, in order.
func (r *Reader) VerifyReceipts(ctx context.Context, receipts []instructions.Receipt) ([]ReceiptVerdict, error) {
	return r.views.Read(ctx, view.Options{}, func(v *view.View) ([]ReceiptVerdict, error) {
		return VerifyReceiptsInView(v, receipts), nil
	})
}

// VerifyReceiptsInView is like [Reader.VerifyReceipts] for an open view.
func VerifyReceiptsInView(v *view.View, receipts []instructions.Receipt) []ReceiptVerdict {
	verifiers := map[primitive.Stream]*receiptVerifier{}
	for _, receipt := range receipts {
		if streamKey := receipt.Name.Stream(); verifiers[streamKey] == nil {
			verifiers[streamKey] = newReceiptVerifier(v, v.Stream(streamKey))
		}
	}
	for entry := range v.Tx.Index.VoidEntries() {
		if verifier := verifiers[entry.Stream()]; verifier != nil && entry.Op.CreatesFact() {
			verifier.voidEvents = append(verifier.voidEvents, &entry.Event)
		}
	}

	verdicts := make([]ReceiptVerdict, len(receipts))
	for i, receipt := range receipts {
		verdicts[i] = verifiers[receipt.Name.Stream()].verifyReceipt(receipt.Entry)
	}
	return verdicts
}

// A receiptVerifier compares receipts with one stream.
type receiptVerifier struct {
	view   *view.View
	stream *belief.Stream
	// values contains the result of [view.View.AppendValues] by content hash.
	values     map[primitive.Hash]view.StreamValue
	voidEvents []*fact.Event
	// factEvents contains the events of all facts. It is loaded once a receipt names a fact that is not believed.
	factEvents []*fact.Event
}

func newReceiptVerifier(v *view.View, stream *belief.Stream) *receiptVerifier {
	verifier := &receiptVerifier{view: v, stream: stream, values: map[primitive.Hash]view.StreamValue{}}
	for _, value := range v.AppendValues(nil, stream) {
		verifier.values[value.Fact.ContentHash()] = value
	}
	return verifier
}

func (r *receiptVerifier) verifyReceipt(receipt instructions.Entry) ReceiptVerdict {
	for _, marker := range receipt.Markers {
		if !isExportedMarker(marker) {
			return ReceiptVerdict{State: ReceiptEdited, Reason: "it ends with a marker that dent8 does not write"}
		}
	}

	value, hasValue := r.values[belief.HashContent(receipt.Value.Hash(), receipt.HashScopeAndHeading())]
	event := r.findNamedEvent(receipt, value.Fact)
	if event == nil {
		// Refounding, and an import from the Rust dent8, give a fact a new ID.
		isMigrated := hasValue && (value.Fact.Author != "" || !primitive.IsHex(receipt.FactID))
		if isMigrated && findDifferingField(receipt, &value.Fact.Event) == "" {
			const reason = "its fact has another ID in this log"
			return ReceiptVerdict{State: ReceiptOutdated, Reason: reason, Fact: r.view.Describe(value)}
		}
		return ReceiptVerdict{State: ReceiptUnknown, Reason: "the log has no such fact"}
	}

	verdict := ReceiptVerdict{State: ReceiptOutdated, Reason: "its fact is void: its signer was not authorized"}
	if f := r.stream.Fact(event.ID); f != nil {
		verdict.Fact, verdict.Reason = r.getReceiptStatus(receipt, f)
	}
	if field := findDifferingField(receipt, event); field != "" {
		verdict.State = ReceiptEdited
		verdict.Reason = fmt.Sprintf("its %s is not that of fact %s", field, event.ID.Short())
	} else if verdict.Reason == "" {
		verdict.State = ReceiptCurrent
	}
	return verdict
}

// findNamedEvent returns the event of the fact that receipt names, or nil. A rule has no ID, and names a fact by its
// value. Among several such facts it prefers one that matches the receipt, so that nobody can invalidate a receipt
// with a colliding ID. candidate, which may be nil, is tried first.
func (r *receiptVerifier) findNamedEvent(receipt instructions.Entry, candidate *belief.Fact) *fact.Event {
	isNamed := func(event *fact.Event) bool { return event.Value == receipt.Value }
	if !receipt.IsRule {
		prefix, err := primitive.ParseIDPrefix(receipt.FactID)
		if err != nil {
			return nil
		}
		isNamed = func(event *fact.Event) bool { return strings.HasPrefix(event.ID.String(), prefix) }
	}
	if candidate != nil && isNamed(&candidate.Event) && findDifferingField(receipt, &candidate.Event) == "" {
		return &candidate.Event
	}

	if r.factEvents == nil {
		for _, entry := range r.view.Tx.Index.LoadHistory(r.stream.Key, false) {
			if entry.Op.CreatesFact() {
				r.factEvents = append(r.factEvents, &entry.Event)
			}
		}
		r.factEvents = append(r.factEvents, r.voidEvents...)
	}

	var named *fact.Event
	for _, event := range r.factEvents {
		if isNamed(event) && (named == nil || findDifferingField(receipt, named) != "") {
			named = event
		}
	}
	return named
}

// findDifferingField returns the name of the first field in which receipt differs from event, or "".
func findDifferingField(receipt instructions.Entry, event *fact.Event) string {
	switch {
	case receipt.Value != event.Value:
		return "value"
	case receipt.Authority != event.Authority:
		return "authority"
	case receipt.Source != event.Source:
		return "source"
	case receipt.HashScopeAndHeading() != event.HashScopeAndHeading():
		return "heading or path scope"
	}
	return ""
}

// getReceiptStatus describes f, and returns why an export would not write receipt today, or "".
func (r *receiptVerifier) getReceiptStatus(receipt instructions.Entry, f *belief.Fact) (*result.Fact, string) {
	value, hasValue := r.values[f.ContentHash()]
	if !hasValue || value.Fact.Authority != f.Authority || len(f.Closures) > 0 {
		described := r.view.Describe(view.StreamValue{Stream: r.stream, Fact: f, Freshness: belief.NoLongerBelieved})
		if len(f.Closures) == 0 {
			return described, "its fact is no longer believed"
		}
		return described, "its fact was " + f.Closures[0].Lifecycle().Verb()
	}

	value.Fact = f
	value.Freshness = belief.FreshnessAt(&f.Claim, r.view.Now)
	described := r.view.Describe(value)
	markers := listExpectedMarkers(receipt, described)
	hasOtherMarkers := !slices.Equal(markers, receipt.Markers)

	switch {
	case described.Freshness != belief.Fresh:
		return described, "its fact is " + strings.ReplaceAll(string(described.Freshness), "_", " ")
	case described.QuarantineReason != "":
		return described, "its fact is quarantined: " + described.QuarantineReason
	case hasOtherMarkers && len(markers) == 0:
		return described, "its fact needs no marker now"
	case hasOtherMarkers:
		return described, "its fact is now marked [" + strings.Join(markers, "] [") + "]"
	case !strings.HasPrefix(f.Hash.String(), receipt.EventHash):
		return described, "its event hash is not that of its fact"
	}
	return described, ""
}

// listExpectedMarkers returns the markers that receipt should have. A missing drift marker is tolerated, because drift
// depends on the checkout and is reported separately.
func listExpectedMarkers(receipt instructions.Entry, described *result.Fact) []string {
	var markers []string
	for _, marker := range described.ExportedMarkers() {
		if marker != pack.Drifted || slices.Contains(receipt.Markers, marker) {
			markers = append(markers, marker)
		}
	}
	return markers
}

// isExportedMarker reports whether an export may write marker. Any other would be free text next to a receipt.
func isExportedMarker(marker string) bool {
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, marker)
	rivalCount, _ := strconv.Atoi(digits)

	names := slices.Concat(
		pack.ListMarkers(belief.Stale, rivalCount, []string{pack.Tainted, pack.ContentFlagged, pack.Drifted}),
		pack.ListMarkers(belief.NotYetValid, math.MaxInt, nil),
	)
	return slices.Contains(names, marker)
}
