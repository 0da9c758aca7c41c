package config

import (
	"reflect"
	"testing"

	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func loadStatements(t *testing.T, content string) ([]identity.Statement, error) {
	policy, err := LoadPolicy(testrepo.New(t).Write("policy.toml", content))
	if err != nil {
		return nil, err
	}
	return policy.ToStatements(identity.Fold(nil))
}

func TestPolicyRoundTrip(t *testing.T) {
	statements, err := loadStatements(t, `require_grants = true
[sources]
"source:ci" = "medium"
[[predicate]]
name = "Database"
floor = "high"
ttl = "30d"
`)
	testrepo.RequireNoError(t, err)
	if len(statements) != 3 || !statements[0].Required || statements[1].Ceiling != primitive.Medium {
		t.Fatalf("statements = %+v, expected required grants, a medium ceiling and a predicate", statements)
	}
	if actual := statements[2]; actual.Predicate != "database" || actual.Policy.Floor != primitive.High {
		t.Errorf("predicate statement = %+v, expected floor high for database", actual)
	}

	reloaded, err := loadStatements(t, FormatPolicy(statements))
	if err != nil || !reflect.DeepEqual(reloaded, statements) {
		t.Errorf("reloaded statements = %+v, %v; expected %+v", reloaded, err, statements)
	}
}

func TestInvalidPolicyIsRejected(t *testing.T) {
	for _, content := range []string{
		"unknown = 1",
		"[sources]\n\"source:ci\" = \"maximum\"",
		"[[predicate]]\nname = \"a\"\nfloor = \"maximum\"",
		"[[predicate]]\nname = \"a\"\nttl = \"soon\"",
		"[[predicate]]\nname = \"a\"\n[[predicate]]\nname = \"A\"",
	} {
		if _, err := loadStatements(t, content); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("%q: error = %v, expected %s", content, err, errcode.InvalidArgument)
		}
	}
}
