package query

import (
	"context"
	"iter"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// ListNames returns the name of each stream that has a visible open fact. It is for shell completion, so it runs no
// scanner and checks no citation.
func (r *Reader) ListNames(ctx context.Context) ([]primitive.Name, error) {
	verdicts, err := r.filter.LoadVerdicts()
	if err != nil {
		return nil, err
	}
	return r.store.Read(ctx, func(tx *store.Tx) ([]primitive.Name, error) {
		return slices.Collect(iterateNames(tx.Index, quarantine.NewChecker(tx.Index, verdicts))), nil
	})
}

func iterateNames(ix *index.Index, checker quarantine.Checker) iter.Seq[primitive.Name] {
	isVisible := func(f *belief.Fact) bool { return checker.IsVisible(&f.Event) }
	return func(yield func(primitive.Name) bool) {
		for stream := range ix.OpenStreams(nil) {
			i := slices.IndexFunc(stream.Open, isVisible)
			if i >= 0 && !yield(stream.Open[i].Name) {
				return
			}
		}
	}
}

// newNotFoundError returns the error for a stream without facts. Its hint names the most similar stream, if any.
func newNotFoundError(v *view.View, name primitive.Name) error {
	const maxEditDistance = 4

	err := errcode.Errorf(errcode.NotFound, "no fact was recorded for %s", name).
		WithHint("`dent8 facts list` shows the existing facts")
	requested := string(name.Stream())
	distanceLimit := min(len(requested)/4, maxEditDistance) + 1

	for other := range iterateNames(v.Tx.Index, v.Quarantine) {
		distance := computeEditDistance(requested, string(other.Stream()), distanceLimit)
		if distance > 0 && distance < distanceLimit {
			distanceLimit = distance
			err = err.WithHint("did you mean %s %s?",
				safetext.QuoteShell(other.Subject.String()), safetext.QuoteShell(other.Predicate))
		}
	}
	return err
}

// computeEditDistance returns the Levenshtein distance between a and b in bytes, or a value of at least limit.
func computeEditDistance(a, b string, limit int) int {
	if max(len(a)-len(b), len(b)-len(a)) >= limit {
		return limit
	}

	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			substitutionCost := diagonal
			if a[i] != b[j] {
				substitutionCost++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitutionCost, row[j]+1, row[j+1]+1)
		}
		if slices.Min(row) >= limit {
			return limit
		}
	}
	return row[len(b)]
}
