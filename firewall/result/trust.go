package result

import (
	"fmt"
	"strconv"
	"strings"

	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// DescribeStatement returns a one-line description of the arguments of a trust event.
func DescribeStatement(s *identity.Statement) string {
	commit := gitstore.ID(s.Commit).Short()

	switch s.Op {
	case identity.Grant:
		description := fmt.Sprintf("%s up to %s for %s, key %s", s.Source, s.Ceiling, s.Holder, s.Key)
		return strings.Join(append([]string{description}, s.Scope...), " ")

	case identity.Appoint:
		return fmt.Sprintf("%s, key %s", s.Holder, s.Key)

	case identity.Revoke:
		if commit == "" {
			return fmt.Sprintf("key %s; none of its events remain valid", s.Key)
		}
		return fmt.Sprintf("key %s; its events up to %s remain valid", s.Key, commit)

	case identity.SetSource:
		if s.Ceiling == 0 {
			return s.Source + "  max=none"
		}
		return fmt.Sprintf("%s  max=%s", s.Source, s.Ceiling)

	case identity.SetPredicate:
		return fmt.Sprintf("%s %s  %s", s.Kind, s.Predicate, describePolicy(s.Policy))

	case identity.RequireGrants:
		return strconv.FormatBool(s.Required)

	case identity.RequireFormat:
		return strconv.Itoa(s.Format)
	}

	if s.Holder != "" {
		return s.Holder
	}
	return commit
}

func describePolicy(policy primitive.Policy) string {
	if policy == (primitive.Policy{}) {
		return "removed"
	}

	description := fmt.Sprintf("floor=%s values=%s", policy.Floor, policy.Values)
	if policy.TTL != 0 {
		description += " ttl=" + policy.TTL.String()
	}
	return description
}
