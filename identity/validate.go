package identity

import (
	"slices"
	"strings"

	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// listFields returns the required and the optional JSON keys of op, separated by spaces.
func (op Op) listFields() (required, optional string, known bool) {
	switch op {
	case Genesis:
		return "holder", "predecessors", true
	case Appoint:
		return "key holder", "", true
	case Grant:
		return "key holder source ceiling", "scope", true
	case Revoke:
		return "key", "commit", true
	case Request:
		return "holder source", "", true
	case SetSource:
		return "source", "ceiling replaces", true
	case SetPredicate:
		return "kind predicate", "policy replaces", true
	case RequireGrants:
		return "", "required replaces", true
	case Acknowledge:
		return "commit", "", true
	case RequireFormat:
		return "format", "", true
	}
	return "", "", false
}

// Validate checks that s has exactly the fields that its operation allows, and that each is well formed.
func (s *Statement) Validate() error {
	required, optional, known := s.Op.listFields()
	if !known {
		return errcode.Errorf(errcode.InvalidArgument, "unknown trust op %q", s.Op)
	}

	fields := []struct {
		name  string
		isSet bool
		err   error
	}{
		{name: "key", isSet: s.Key != "", err: checkFingerprint(s.Key)},
		{name: "holder", isSet: s.Holder != "", err: primitive.CheckName("holder", s.Holder)},
		{name: "source", isSet: s.Source != "", err: primitive.CheckSource(s.Source)},
		{name: "ceiling", isSet: s.Ceiling != 0},
		{name: "scope", isSet: len(s.Scope) > 0, err: checkScope(s.Scope)},
		{name: "kind", isSet: s.Kind != "", err: primitive.CheckWord("kind", s.Kind)},
		{name: "predicate", isSet: s.Predicate != "", err: primitive.CheckWord("predicate", s.Predicate)},
		{name: "policy", isSet: s.Policy != primitive.Policy{}, err: s.Policy.Validate()},
		{name: "required", isSet: s.Required},
		{name: "replaces", isSet: len(s.Replaces) > 0},
		{name: "commit", isSet: s.Commit != "", err: checkCommits(s.Commit)},
		{name: "format", isSet: s.Format != 0},
		{name: "predecessors", isSet: len(s.Predecessors) > 0, err: checkCommits(s.Predecessors...)},
	}
	for _, field := range fields {
		isRequired := slices.Contains(strings.Fields(required), field.name)
		switch {
		case field.isSet && field.err != nil:
			return field.err
		case field.isSet && !isRequired && !slices.Contains(strings.Fields(optional), field.name):
			return errcode.Errorf(errcode.InvalidArgument, "%s takes no %s", s.Op, field.name)
		case isRequired && !field.isSet:
			return errcode.Errorf(errcode.InvalidArgument, "%s needs a %s", s.Op, field.name)
		}
	}
	return primitive.CheckNonceAndTime(s.Nonce, s.At)
}

func checkFingerprint(s string) error {
	if canonical, err := key.ParseFingerprint(s); err != nil || canonical == s {
		return err
	}
	return errcode.Errorf(errcode.InvalidArgument, "the fingerprint is not in its canonical form")
}

func checkCommits(ids ...string) error {
	if slices.ContainsFunc(ids, func(id string) bool { return !primitive.IsCommitID(id) }) {
		return errcode.Errorf(errcode.InvalidArgument, "a commit id must be whole, in lower-case hex")
	}
	return nil
}

func checkScope(patterns []string) error {
	for _, pattern := range patterns {
		if pattern == "*" {
			continue
		}

		kind, keyPattern, _ := strings.Cut(pattern, ":")
		subject := primitive.Subject{Kind: kind, Key: keyPattern}
		if err := subject.Validate(); err != nil {
			return errcode.Errorf(errcode.InvalidArgument, "invalid scope: %w", err).
				WithHint("a scope is kind:key, kind:prefix* or kind:*")
		}
	}
	return nil
}
