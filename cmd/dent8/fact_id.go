package main

import (
	"context"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/query"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// isCompleteName reports whether argument denotes a stream without a PREDICATE: it is a URI or a fact's ID.
func isCompleteName(argument string) bool {
	return primitive.IsURI(argument) || query.IsFactID(argument)
}

// resolveFactIDs replaces a fact's ID in the subject or the basis of request by the URI of its stream. It selects that
// fact if the operation takes one.
func resolveFactIDs(ctx context.Context, fw *firewall.Firewall, request *firewall.Request) error {
	resolve := func(name *string, selectsFact bool) error {
		if !query.IsFactID(*name) {
			return nil
		}
		if selectsFact && request.Fact != "" {
			return errcode.Errorf(errcode.InvalidArgument, "--fact cannot be combined with the fact ID %s", *name)
		}

		target, err := fw.Reader.ResolveFactID(ctx, *name)
		if err != nil {
			return err
		}
		*name = target.Name.URI()
		if selectsFact {
			request.Fact = target.FactID.String()
		}
		return nil
	}

	op := fact.Op(request.Op)
	if err := resolve(&request.Subject, op != fact.Assert && op != fact.Derive); err != nil {
		return err
	}
	return resolve(&request.Basis, true)
}
