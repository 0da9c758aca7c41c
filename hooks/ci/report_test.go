package ci

import (
	"strings"
	"testing"

	"dent8/firewall/audit"
)

func TestAnnotationsEscapeProperties(t *testing.T) {
	for _, test := range []struct {
		finding        audit.CheckFinding
		expectedPrefix string
	}{
		{audit.CheckFinding{}, "::warning title="},
		{audit.CheckFinding{Fails: true, File: "a.go", Line: 3}, "::error file=a.go,line=3,endLine=3,title="},
		{audit.CheckFinding{File: "a,b::c%"}, "::warning file=a%2Cb%3A%3Ac%25,title="},
		{audit.CheckFinding{File: "a\n::error"}, "::warning file=a"},
	} {
		output := FormatAnnotations(&audit.CheckResult{Details: []audit.CheckFinding{test.finding}})
		if !strings.HasPrefix(output, test.expectedPrefix) || strings.Count(output, "\n") != 2 {
			t.Errorf("Annotations = %q, expected two lines that start with %q", output, test.expectedPrefix)
		}
	}
}
