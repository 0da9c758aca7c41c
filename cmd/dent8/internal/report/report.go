// Package report renders a fact log as one HTML file.
//
// The file loads no resources and can run no script but its own. Facts are embedded only as JSON and displayed only as
// text. No report contains quarantined text, whoever generates it. A report is a snapshot of the index, and does not
// replace the audit of `dent8 verify`.
package report

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"dent8/cmd/dent8/internal/review"
	"dent8/firewall"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// maxHistoryEvents is the approximate limit on the events in all histories of one report.
const maxHistoryEvents = 50_000

// A Result describes a report that was written.
type Result struct {
	result.Header
	File  string `json:"file"`
	Bytes int    `json:"bytes"`
	// BelievedCount is the number of believed facts, and AttentionCount the number of facts that need review.
	BelievedCount  int `json:"believed"`
	AttentionCount int `json:"attention"`
}

// Write generates the report and writes it to outputPath, which must end in .html or .htm. identityName is as for
// [review.Reviewer.List].
func Write(ctx context.Context, fw *firewall.Firewall, outputPath, identityName string) (*Result, error) {
	extension := strings.ToLower(filepath.Ext(outputPath))
	if extension != ".html" && extension != ".htm" {
		return nil, errcode.Errorf(errcode.InvalidArgument, "%s is not the name of an HTML file", outputPath).
			WithHint("pass --out a name that ends in .html")
	}

	snapshot, err := fw.Reader.TakeSnapshot(ctx, maxHistoryEvents)
	if err != nil {
		return nil, err
	}
	listing, err := fw.Admin.ListIdentities(ctx)
	if err != nil {
		return nil, err
	}

	data := newPageData(fw.Workspace.Subject(), snapshot)
	data.Keys = listKeyRows(snapshot, listing.Identities)

	reviewListing, err := review.NewReviewer(fw, false).List(ctx, identityName)
	switch {
	case errcode.Is(err, errcode.Rollback):
		// The report also describes a log that is missing its checkpoint, which review rejects.
		data.Review.Error = formatText(err.Error(), maxLongTextChars)
	case err != nil:
		return nil, err
	default:
		data.addReviewItems(reviewListing.Items)
	}

	html, err := renderPage(data)
	if err != nil {
		return nil, err
	}
	if err := fsutil.WriteFile(outputPath, []byte(html), 0o644); err != nil {
		return nil, fmt.Errorf("cannot write the report: %w", err)
	}
	return newResult(outputPath, len(html), data), nil
}

func newResult(outputPath string, byteCount int, data *pageData) *Result {
	written := &Result{Header: result.NewHeader("report"), File: outputPath, Bytes: byteCount}
	for _, row := range data.Facts {
		if row.State == stateBelieved {
			written.BelievedCount++
		}
	}
	for _, item := range data.Review.Items {
		written.AttentionCount += len(item.FactIndexes)
	}

	const format = "%d believed fact(s); %d fact(s) need attention"
	written.Message = fmt.Sprintf(format, written.BelievedCount, written.AttentionCount)
	return written
}
