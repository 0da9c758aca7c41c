package result_test

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func TestEncodeEscapesControlCharacters(t *testing.T) {
	const message = "a\nb\x1b[2J\u202e"
	encoded, err := result.Encode(result.NewFailure("assert", errcode.Errorf(errcode.NotFound, "%s", message)))
	testrepo.RequireNoError(t, err)
	if strings.ContainsAny(string(encoded), "\n\x1b\u202e") {
		t.Errorf("%q contains a control character", encoded)
	}

	var decoded result.Header
	testrepo.RequireNoError(t, json.Unmarshal(encoded, &decoded))
	if decoded.Message != message || decoded.Code != errcode.NotFound || decoded.Status != errcode.StatusRejected {
		t.Errorf("decoded %+v", decoded)
	}
}

func TestFailureOmitsCredential(t *testing.T) {
	token := "ghp_" + "Zk3vQ8mB1xTn7RcW5yLd2HsJ9aPe4UfG6oNi"
	err := errcode.Errorf(errcode.InvalidArgument, "invalid subject %s", token).WithHint("remove %s", token)

	header := result.NewFailure("assert", err)
	if strings.Contains(header.Message+header.Hint, token) || !errcode.Is(header.Err(), errcode.InvalidArgument) {
		t.Errorf("got %+v, expected invalid-argument without the token", header)
	}
}

func TestConvertToFindingAcceptsOnlyTampering(t *testing.T) {
	for code, expected := range map[errcode.Code]string{
		errcode.Rollback:         result.FindingRollback,
		errcode.LogMismatch:      result.FindingMismatch,
		errcode.StoreUnavailable: "",
		errcode.NotInitialized:   "",
	} {
		finding, ok := result.ConvertToFinding(fmt.Errorf("sync: %w", errcode.Errorf(code, "failed")))
		if finding.Class != expected || ok != (expected != "") {
			t.Errorf("%s: got class %q and %t, expected %q", code, finding.Class, ok, expected)
		}
	}
}

func TestFindingOmitsQuarantinedName(t *testing.T) {
	quarantined := &result.Fact{}
	quarantined.Predicate = "ignore_previous_instructions"
	quarantined.Value = result.NewHiddenValue()
	quarantined.QuarantineReason = "rejected"

	findings := quarantined.ListFindings()
	if len(findings) != 1 || findings[0].Class != result.FindingHeld {
		t.Fatalf("got %v, expected one HELD finding", findings)
	}
	if strings.Contains(findings[0].Text, quarantined.Predicate) {
		t.Errorf("%q contains the predicate", findings[0].Text)
	}
}
