// Package importer imports facts from an instruction file or from the event log of the Rust dent8.
//
// Every fact passes through the firewall, and a person's key signs only on request. The authority that a receipt or
// the Rust log claims is an upper bound: a fact gets the lower of that and the signing key's authority, and the result
// reports when the key's was lower. Facts that the log has contained before are omitted, so a second import adds
// nothing and does not restore a replaced fact.
//
// No signature in the file is verified. Whoever supplies the key is responsible for the content.
package importer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"dent8/cmd/dent8/internal/importer/rustlog"
	"dent8/firewall"
	"dent8/firewall/capture"
	"dent8/firewall/fact"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

const maxFileBytes = 256 << 20

// Options control an import.
type Options struct {
	// Authority caps every claimed authority, and is the default for proposals.
	Authority string
	// Source is the source to write as, unless a proposal specifies one.
	Source string
	// DryRun returns the verdicts and writes nothing.
	DryRun bool
}

// An item is one fact or proposal of the imported file.
type item struct {
	line    int
	request firewall.Request
	// claimed is the origin that the file specifies. It is nil for a proposal.
	claimed *Origin
	// historyKey identifies earlier writes of the item in the log.
	historyKey query.HistoryKey
	// err is set if the item is not submitted to the firewall.
	err error
	// commitIndex is set by sortBySigningKey.
	commitIndex int
}

// ImportFile imports a log of the Rust dent8, or the managed block and the dent8 fences of any other file.
func ImportFile(ctx context.Context, fw *firewall.Firewall, name string, options Options) (*Result, error) {
	content, err := readFile(fw, name)
	if err != nil {
		return nil, err
	}

	r := &Result{Result: *capture.NewResult(), File: name, DryRun: options.DryRun}
	var items []item
	if isEventLog(name, content) {
		items, err = parseRustLog(fw, content, r)
	} else {
		items, err = parseMarkdown(fw, filepath.Base(name), content)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	signers, err := resolveSigners(ctx, fw, options)
	if err != nil {
		return nil, err
	}
	items, err = selectNewItems(ctx, fw, signers, items, r)
	if err != nil {
		return nil, err
	}
	if err := writeItems(ctx, fw, items, r); err != nil {
		return nil, err
	}

	r.Message = r.formatSummary()
	r.Hint = signers.formatHint(r.Attributions)
	return r, nil
}

func readFile(fw *firewall.Firewall, name string) ([]byte, error) {
	file, err := os.Open(fw.Workspace.ResolvePath(name))
	if err != nil {
		return nil, errcode.Errorf(errcode.InvalidArgument, "cannot read the file: %w", err)
	}
	defer file.Close()

	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, errcode.Errorf(errcode.InvalidArgument, "cannot read the file: %w", err)
	case len(content) > maxFileBytes:
		return nil, errcode.Errorf(errcode.LimitExceeded, "%s exceeds the limit of %d MiB", name, maxFileBytes>>20)
	case bytes.HasPrefix(content, []byte("SQLite format 3\x00")):
		return nil, errcode.Errorf(errcode.InvalidArgument, "%s is a SQLite database", name).
			WithHint("write its events to a file, one per line, as docs/from-rust.md shows, and import that file")
	}
	return content, nil
}

// isEventLog also checks the extension, so that a log with a corrupt first line is not parsed as Markdown.
func isEventLog(name string, content []byte) bool {
	return filepath.Ext(name) == ".jsonl" || rustlog.IsLog(content)
}

// selectNewItems assigns an origin to each item, and omits the items that the log has contained at that authority or
// above. It updates r.Known and r.Attributions.
func selectNewItems(
	ctx context.Context, fw *firewall.Firewall, signers *signers, items []item, r *Result,
) ([]item, error) {
	historyKeys := make([]query.HistoryKey, len(items))
	for index, it := range items {
		historyKeys[index] = it.historyKey
	}
	priorAuthorities, err := fw.Reader.FindPriorWrites(ctx, historyKeys)
	if err != nil {
		return nil, err
	}

	var newItems []item
	isStreamWritten := map[primitive.Stream]bool{}
	for _, it := range items {
		origin := signers.assignOrigin(&it)
		priorAuthority := priorAuthorities[it.historyKey]
		isKnown := priorAuthority != 0 && priorAuthority >= origin.Authority

		// A promoted fact closes its rivals, so they are submitted again after it.
		isRival := it.claimed != nil && it.request.Op == string(fact.Contradict)
		needsResubmission := isRival && isStreamWritten[it.historyKey.Stream]
		if isKnown && !needsResubmission {
			r.Known++
			continue
		}

		newItems = append(newItems, it)
		if it.err == nil && it.claimed != nil {
			isStreamWritten[it.historyKey.Stream] = true
			r.addAttribution(*it.claimed, origin)
		}
	}
	return newItems, nil
}

// writeItems submits the valid items as one batch, and adds the result of every item to r in line order.
func writeItems(ctx context.Context, fw *firewall.Firewall, items []item, r *Result) error {
	sortBySigningKey(items)
	batch := firewall.Batch{Origin: workspace.OriginFile, DryRun: r.DryRun}
	for _, it := range items {
		if it.err == nil {
			batch.Requests = append(batch.Requests, it.request)
		}
	}

	var results []*write.Result
	if len(batch.Requests) > 0 {
		var err error
		results, err = fw.WriteAll(ctx, batch)
		if err != nil {
			return err
		}
	}

	for _, it := range items {
		if it.err != nil {
			r.Add(it.line, &write.Result{Header: *result.NewFailure("import", it.err)})
			continue
		}
		r.Add(it.line, results[0])
		results = results[1:]
	}
	slices.SortStableFunc(r.Results, func(a, b capture.LineResult) int { return cmp.Compare(a.Line, b.Line) })
	return nil
}
