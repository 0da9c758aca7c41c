package importer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"dent8/cmd/dent8/internal/importer/rustlog"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/instructions"
	"dent8/firewall/pack"
	"dent8/firewall/proposal"
	"dent8/firewall/query"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

func newFactItem(line int, name primitive.Name, value fact.Value, claimed Origin, evidence string) item {
	return item{
		line: line,
		request: firewall.Request{
			Subject:   name.Subject.String(),
			Predicate: name.Predicate,
			Value:     value,
			Evidence:  []string{evidence},
		},
		claimed:    &claimed,
		historyKey: query.HistoryKey{Stream: name.Stream(), Value: value.Hash()},
	}
}

// checkFlags rejects a fact whose warning the import would remove.
func checkFlags(fw *firewall.Firewall, isTainted, isFlagged bool) error {
	switch {
	case isTainted:
		return errcode.Errorf(errcode.ContentRejected, "the fact is tainted: its basis was retracted or expired").
			WithHint("if it is still true, write it with `dent8 assert SUBJECT PREDICATE VALUE`")
	case isFlagged && !fw.Writer.HasScanner():
		return errcode.Errorf(errcode.ContentRejected,
			"the fact is flagged, and no scanner is configured to rescan it").
			WithHint("set DENT8_CONTENT_CHECK and retry, or write it with `dent8 assert SUBJECT PREDICATE VALUE`")
	}
	return nil
}

// parseMarkdown returns the items of the managed block and of the dent8 fences.
func parseMarkdown(fw *firewall.Firewall, fileName string, content []byte) ([]item, error) {
	document, err := instructions.Parse(content)
	if err != nil {
		return nil, err
	}
	if document.Block == nil && len(document.Proposals) == 0 {
		return nil, errcode.Errorf(errcode.NotFound, "nothing to import: no managed block and no dent8 fence").
			WithHint("add --draft to get its rules as proposals to edit")
	}

	var items []item
	if block := document.Block; block != nil {
		for _, receipt := range block.Receipts {
			items = append(items, convertReceipt(fw, fileName, receipt))
		}
		for _, line := range block.UnrecognizedLines {
			err := errcode.Errorf(errcode.InvalidArgument, "in the managed block: %s", line.Reason).
				WithHint("move the line out of the block, because an export overwrites it")
			items = append(items, item{line: line.Number, err: err})
		}
	}
	for _, line := range document.Proposals {
		for _, text := range proposal.SplitLine(line.Text) {
			items = append(items, parseProposal(line.Number, text))
		}
	}
	return items, nil
}

func convertReceipt(fw *firewall.Firewall, fileName string, receipt instructions.Receipt) item {
	claimed := Origin{Source: receipt.Source, Authority: receipt.Authority}
	evidence := fmt.Sprintf("imported from %s, where the receipt of %s claims %s at %s",
		fileName, receipt.FactID, receipt.Source, receipt.Authority)
	if receipt.IsRule {
		evidence = fmt.Sprintf("imported from %s, where the rule claims %s at %s", fileName, receipt.Source,
			receipt.Authority)
	}
	it := newFactItem(receipt.Line, receipt.Name, receipt.Value, claimed, evidence)
	it.request.Heading = receipt.Heading
	it.request.AppliesTo = receipt.AppliesTo
	it.historyKey.ScopeAndHeading = receipt.HashScopeAndHeading()

	isTainted := slices.Contains(receipt.Markers, pack.Tainted)
	isFlagged := slices.Contains(receipt.Markers, pack.ContentFlagged)
	it.err = checkFlags(fw, isTainted, isFlagged)
	return it
}

// parseProposal adds the proposal's hash to its evidence. Without it, a second import could not detect that a
// retraction, or an assertion with a TTL, was already applied.
func parseProposal(line int, text string) item {
	request, err := proposal.Decode([]byte(text))
	if err != nil {
		return item{line: line, request: request, err: err}
	}

	name, _ := primitive.ParseName(strings.TrimSpace(request.Subject), request.Predicate) // the firewall validates it
	evidence := "imported from a dent8 fence, proposal " + primitive.Sum(request.Encode()).String()[:16]
	request.Evidence = append(request.Evidence, evidence)
	return item{line: line, request: request, historyKey: query.HistoryKey{Stream: name.Stream(), Evidence: evidence}}
}

// parseRustLog returns the items of a log of the Rust dent8, and sets r.Closed and r.Stale.
func parseRustLog(fw *firewall.Firewall, content []byte, r *Result) ([]item, error) {
	log, err := rustlog.Read(bytes.NewReader(content))
	if err != nil {
		if rustlog.IsLog(content) {
			return nil, err
		}
		return nil, errcode.From(err).
			WithHint("import reads the Rust dent8's events; proposals go to `dent8 capture FILE`")
	}

	// Stale facts are omitted, because one could close a fresh fact of lower authority.
	now := fw.Workspace.Now()
	isStale := func(f rustlog.Fact) bool { return f.ValidTo != 0 && f.ValidTo <= now }
	freshFacts := slices.DeleteFunc(slices.Clone(log.Facts), isStale)
	r.Stale = len(log.Facts) - len(freshFacts)
	r.Closed = log.Closed

	valueCounts := map[primitive.Stream]int{}
	for _, f := range freshFacts {
		valueCounts[f.Name.Stream()]++
	}

	var items []item
	isStreamAsserted := map[primitive.Stream]bool{}
	namesByID := map[string]primitive.Name{}
	for _, f := range freshFacts {
		it := convertRustFact(f)
		stream := f.Name.Stream()
		basis, hasBasis := namesByID[f.Basis]
		switch {
		case f.Rival && isStreamAsserted[stream]:
			it.request.Op = string(fact.Contradict)
		case hasBasis && basis.Stream() != stream && valueCounts[basis.Stream()] == 1:
			it.request.Op = string(fact.Derive)
			it.request.Basis = basis.Subject.String()
			it.request.BasisPredicate = basis.Predicate
		}

		it.err = checkFlags(fw, f.Tainted, f.Flagged)
		if it.err == nil && f.ValidFrom <= now {
			isStreamAsserted[stream] = true
			namesByID[f.ID] = f.Name
		}
		items = append(items, it)
	}

	for _, skip := range log.Skipped {
		items = append(items, item{line: skip.Line, err: errcode.Errorf(errcode.InvalidArgument, "%s", skip.Reason)})
	}
	return items, nil
}

func convertRustFact(f rustlog.Fact) item {
	provenance := fmt.Sprintf("imported from the Rust dent8, where %s recorded %s at %s on %s",
		f.Source, f.ID, f.Authority, f.RecordedAt)
	it := newFactItem(f.Line, f.Name, f.Value, Origin{Source: f.Source, Authority: f.Authority}, provenance)
	if f.ValidFrom != 0 {
		it.request.ValidFrom = proposal.FormatTimeSpec(f.ValidFrom)
	}
	if f.ValidTo != 0 {
		it.request.ValidTo = proposal.FormatTimeSpec(f.ValidTo)
	}

	for _, evidence := range f.Evidence[:min(len(f.Evidence), fact.MaxEvidence-1)] {
		text := strings.TrimSpace(evidence.Kind + " " + evidence.Locator + " " + evidence.Summary)
		if text != "" {
			it.request.Evidence = append(it.request.Evidence, text)
		}
	}
	return it
}
