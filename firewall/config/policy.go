package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// Policy is a policy file. It specifies changes, so an omitted setting keeps its current value.
type Policy struct {
	RequireGrants *bool `toml:"require_grants"`
	// Sources maps a source to its ceiling, or to "none".
	Sources    map[string]string `toml:"sources"`
	Predicates []predicateEntry  `toml:"predicate"`
}

type predicateEntry struct {
	Kind   string `toml:"kind"`
	Name   string `toml:"name"`
	Floor  string `toml:"floor"`
	Values string `toml:"values"`
	TTL    string `toml:"ttl"`
	Remove bool   `toml:"remove"`
}

// noneValue removes a ceiling or a TTL.
const noneValue = "none"

// LoadPolicy reads the policy file at path.
func LoadPolicy(path string) (Policy, error) {
	data, err := readFile(path, maxFileBytes)
	switch {
	case errcode.Is(err, errcode.LimitExceeded):
		return Policy{}, errcode.From(err).WithHint("split the file, and apply each part separately")
	case err != nil:
		return Policy{}, newInvalidFileError(path, "%w", err)
	case data == nil:
		return Policy{}, newInvalidFileError(path, "no such file")
	}

	var policy Policy
	err = decodeTOML(path, data, &policy)
	return policy, err
}

// ToStatements returns the trust statements that p specifies. An omitted field keeps its value in trust.
func (p Policy) ToStatements(trust *identity.Trust) ([]identity.Statement, error) {
	var statements []identity.Statement
	if p.RequireGrants != nil {
		statements = append(statements, identity.Statement{Op: identity.RequireGrants, Required: *p.RequireGrants})
	}

	seenKeys := map[string]bool{}
	addStatement := func(key string, statement identity.Statement) error {
		if seenKeys[key] {
			return errcode.Errorf(errcode.InvalidArgument, "%q is defined twice", key)
		}
		seenKeys[key] = true
		statements = append(statements, statement)
		return nil
	}

	for _, name := range slices.Sorted(maps.Keys(p.Sources)) {
		statement, err := parseSourceEntry(name, p.Sources[name])
		if err == nil {
			err = addStatement(statement.Source, statement)
		}
		if err != nil {
			return nil, fmt.Errorf("source %q: %w", name, err)
		}
	}

	for i, entry := range p.Predicates {
		statement, err := entry.toStatement(trust)
		if err == nil {
			err = addStatement(statement.Kind+" "+statement.Predicate, statement)
		}
		if err != nil {
			return nil, fmt.Errorf("[[predicate]] number %d: %w", i+1, err)
		}
	}
	return statements, nil
}

func parseSourceEntry(name, ceiling string) (identity.Statement, error) {
	source, err := primitive.ParseSource(name)
	if err != nil {
		return identity.Statement{}, err
	}

	statement := identity.Statement{Op: identity.SetSource, Source: source}
	if !strings.EqualFold(ceiling, noneValue) {
		statement.Ceiling, err = primitive.ParseLevel(ceiling)
	}
	return statement, err
}

func (e predicateEntry) toStatement(trust *identity.Trust) (identity.Statement, error) {
	name, err := primitive.ParseName(cmp.Or(e.Kind, identity.AnyKind)+":*", e.Name)
	if err != nil {
		return identity.Statement{}, err
	}

	normalized := name.Stream().Name()
	statement := identity.Statement{
		Op:        identity.SetPredicate,
		Kind:      normalized.Subject.Kind,
		Predicate: normalized.Predicate,
	}
	if e.Remove {
		return statement, nil
	}

	statement.Policy = trust.Policy(name.Stream())
	statement.Policy.Values = cmp.Or(primitive.Cardinality(primitive.FoldName(e.Values)), statement.Policy.Values)
	if e.Floor != "" {
		statement.Policy.Floor, err = primitive.ParseLevel(e.Floor)
		if err != nil {
			return identity.Statement{}, err
		}
	}

	if strings.EqualFold(e.TTL, noneValue) {
		statement.Policy.TTL = 0
	} else if e.TTL != "" {
		statement.Policy.TTL, err = primitive.ParseDuration(e.TTL)
		if err != nil {
			return identity.Statement{}, err
		}
	}
	return statement, statement.Policy.Validate()
}

// FormatPolicy returns statements as a policy file. Their names are ASCII, for which Go and TOML quoting are the same.
func FormatPolicy(statements []identity.Statement) string {
	var sources, predicates strings.Builder
	requiresGrants := false

	for _, statement := range statements {
		switch statement.Op {
		case identity.SetSource:
			fmt.Fprintf(&sources, "%q = %q\n", statement.Source, statement.Ceiling)
		case identity.SetPredicate:
			fmt.Fprintf(&predicates, "\n[[predicate]]\nkind = %q\nname = %q\nfloor = %q\nvalues = %q\n",
				statement.Kind, statement.Predicate, statement.Policy.Floor, statement.Policy.Values)
			if statement.Policy.TTL != 0 {
				fmt.Fprintf(&predicates, "ttl = %q\n", statement.Policy.TTL)
			}
		default:
			requiresGrants = statement.Required
		}
	}
	return fmt.Sprintf("require_grants = %t\n\n[sources]\n%s%s", requiresGrants, &sources, &predicates)
}
