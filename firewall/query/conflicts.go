package query

import (
	"context"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Conflict is a dispute, with one fact for each of its values.
type Conflict struct {
	URI       string            `json:"uri"`
	Subject   primitive.Subject `json:"subject"`
	Predicate string            `json:"predicate"`
	Rivals    []result.Rival    `json:"rivals"`
}

// A ConflictsResult lists the disputes.
type ConflictsResult struct {
	result.Header
	Count     int        `json:"count"`
	Conflicts []Conflict `json:"conflicts"`
}

// ListConflicts returns the disputes of all contested streams.
func (r *Reader) ListConflicts(ctx context.Context) (*ConflictsResult, error) {
	return r.views.Read(ctx, view.Options{}, func(v *view.View) (*ConflictsResult, error) {
		listed := &ConflictsResult{Header: result.NewHeader("conflicts")}
		for stream := range v.Tx.Index.OpenStreams(nil) {
			for _, evaluation := range v.Evaluate(stream) {
				if conflict, ok := describeConflict(v, stream, evaluation); ok {
					listed.Conflicts = append(listed.Conflicts, conflict)
					listed.Status = errcode.StatusContested
				}
			}
		}
		listed.Count = len(listed.Conflicts)
		return listed, nil
	})
}

// describeConflict returns false if evaluation is not contested, or if the reader may not see even the stream's name.
func describeConflict(v *view.View, stream *belief.Stream, evaluation belief.Evaluation) (Conflict, bool) {
	if !evaluation.IsContested() {
		return Conflict{}, false
	}
	facts := slices.Concat(evaluation.Believed, evaluation.Disputing)
	named, isQuarantined := v.SelectVisible(facts)
	if isQuarantined && !v.CanReadQuarantinedText(&named.Event) {
		return Conflict{}, false
	}

	conflict := Conflict{URI: named.URI(), Subject: named.Subject, Predicate: named.Predicate}
	rivalCount := evaluation.CountRivalValues()
	for _, sameValue := range belief.GroupByValue(facts) {
		f, _ := v.SelectVisible(sameValue)
		conflict.Rivals = append(conflict.Rivals, v.DescribeRival(stream, evaluation, f, rivalCount))
	}
	return conflict, true
}
