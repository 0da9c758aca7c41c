package write

import (
	"context"

	"dent8/firewall/fact"
	"dent8/firewall/proposal"
	"dent8/firewall/result"
	"dent8/firewall/workspace"
)

// RecordRetrievals adds a fact.retrieved audit event for each of facts, which must be open. It adds all or none.
func (w *Writer) RecordRetrievals(ctx context.Context, facts []*result.Fact, purpose string) error {
	if len(facts) == 0 {
		return nil
	}

	batch := Batch{Atomic: true, Origin: workspace.OriginFile}
	if w.ws.IsAgent() { // a person's key in the environment must not make an agent's read fail
		batch.Origin = workspace.OriginAgent
	}
	for _, f := range facts {
		batch.Requests = append(batch.Requests, proposal.Request{
			Op:       string(fact.Retrieved),
			Subject:  f.URI,
			Fact:     f.FactID.String(),
			Decision: purpose,
		})
	}

	_, err := w.WriteAll(ctx, batch)
	return err
}
