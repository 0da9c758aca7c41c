package write

import (
	"fmt"
	"slices"
	"strings"

	"dent8/firewall/citation"
	"dent8/firewall/config"
	"dent8/firewall/proposal"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// addIdentityHint replaces the hint of a write that the agent key could not make. Only a person is told to use a key
// of higher authority.
func (w *Writer) addIdentityHint(r *Result, origin workspace.Origin) {
	isOutranked := r.Code == errcode.InsufficientAuthority || r.Code == errcode.BelowAuthorityFloor
	isUnauthorized := r.Code == errcode.AuthorityCeiling || r.Code == errcode.IdentityRejected
	isAgent := w.ws.IsAgent() || origin == workspace.OriginAgent

	switch {
	case !r.AgentKey:
	case isAgent && isUnauthorized:
		r.Hint = "an agent writes at low: dispute a fact with `dent8 contradict`, or append the change to " +
			config.QueuePath + " for a person to review"
	case !isAgent && (isOutranked || isUnauthorized):
		source := r.Source
		if source == "" || source == primitive.SourceAgent {
			source = primitive.SourceHuman
		}
		r.Hint = fmt.Sprintf("this was signed with the agent key; to sign as yourself, add `--as %s`",
			primitive.SourceName(source))
	}
}

// addHintArguments completes the commands in the hint of a rejected write with the stream that it concerns. Package
// belief names only the commands, since it has no shell syntax.
func addHintArguments(r *Result, request proposal.Request) {
	name := primitive.Name{Subject: r.Subject, Predicate: r.Predicate}
	var factFlag string
	if request.Basis != "" && (r.Code == errcode.NotFound || r.Code == errcode.AmbiguousFact) {
		name, _ = primitive.ParseName(request.Basis, request.BasisPredicate) // validated before arbitration
	} else if prefix, err := primitive.ParseIDPrefix(request.Fact); err == nil && request.Basis == "" {
		factFlag = " --fact " + prefix
	}

	stream := "SUBJECT PREDICATE"
	if name.Validate() == nil {
		stream = safetext.QuoteShell(name.URI())
	}
	r.Hint = strings.NewReplacer(
		"`dent8 explain`", "`dent8 explain "+stream+"`",
		"`dent8 explain -o json`", "`dent8 explain "+stream+" -o json`",
		"`dent8 assert`", "`dent8 assert "+stream+" VALUE`",
		"`dent8 reinforce`", "`dent8 reinforce "+stream+factFlag+"`",
		"`dent8 supersede`", "`dent8 supersede "+stream+" VALUE"+factFlag+"`",
		"`dent8 contradict`", "`dent8 contradict "+stream+" VALUE"+factFlag+"`",
	).Replace(r.Hint)
}

// addQueueHint returns err, with the line to queue instead if the cause is a read-only sandbox.
func (w *Writer) addQueueHint(request proposal.Request, err error) error {
	if !fsutil.IsReadOnly(err) {
		return err
	}
	return errcode.Errorf(errcode.StoreUnavailable, "the git directory is read-only: %w", err).
		WithHint("%s", w.formatQueueHint(request))
}

func (w *Writer) formatQueueHint(request proposal.Request) string {
	checkout := citation.OpenWorkTree(w.ws.Repo)
	defer checkout.Close()

	// Paths in the queue are relative to the root of the work tree.
	request.Cite = slices.Clone(request.Cite)
	for i, spec := range request.Cite {
		if rootSpec, err := checkout.ResolveSpec(request.CiteFrom, spec); err == nil {
			request.Cite[i] = rootSpec
		}
	}
	return fmt.Sprintf("append this line to %s instead: %s", config.QueuePath, request.Encode())
}
