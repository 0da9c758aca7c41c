package audit_test

import (
	"slices"
	"testing"

	"dent8/firewall"
	"dent8/firewall/audit"
	"dent8/firewall/config"
	"dent8/firewall/internal/testclone"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func TestVerifyKeepsRollbackFindingForPerson(t *testing.T) {
	clone := testclone.New(t)
	previousTip := clone.Tip()
	clone.WriteAs("human", testclone.NewRequest("assert", "database", "postgres"))
	clone.Git("update-ref", firewall.Ref, previousTip)

	for _, step := range []struct {
		caller   firewall.Caller
		expected []string
	}{
		{caller: firewall.Agent, expected: []string{result.FindingRollback}},
		{caller: firewall.Person, expected: []string{result.FindingRollback}},
		{caller: firewall.Person},
	} {
		outcome, err := clone.Open(firewall.Options{Caller: step.caller}).Auditor.Verify(t.Context())
		testrepo.RequireNoError(t, err)

		var classes []string
		for _, finding := range outcome.Findings {
			classes = append(classes, finding.Class)
		}
		if !slices.Equal(classes, step.expected) || outcome.OK != (step.expected == nil) {
			t.Fatalf("caller %d: got %v, expected %v", step.caller, outcome.Findings, step.expected)
		}
	}
	clone.AssertValues("postgres")
}

func TestCheckFailsOnTrackedQueue(t *testing.T) {
	clone := testclone.New(t)
	clone.Commit("Pin the log")
	assertFindings := func(options audit.CheckOptions, expected ...string) {
		t.Helper()
		outcome, err := clone.OpenAs("").Auditor.Check(t.Context(), options)
		testrepo.RequireNoError(t, err)

		var classes []string
		for _, finding := range outcome.Details {
			classes = append(classes, finding.Class)
		}
		if !slices.Equal(classes, expected) || outcome.OK != (expected == nil) {
			t.Errorf("%+v: got %q, expected %q", options, outcome.Findings, expected)
		}
	}
	clone.Write(config.QueuePath, "{}\n")
	assertFindings(audit.CheckOptions{})

	clone.Git("add", "-f", config.QueuePath)
	assertFindings(audit.CheckOptions{}, audit.FindingTrackedQueue)
	assertFindings(audit.CheckOptions{Staged: true}, audit.FindingTrackedQueue)

	clone.Commit("Add the queue")
	assertFindings(audit.CheckOptions{Base: "HEAD~"}, audit.FindingTrackedQueue)
}

func TestCheckRejectsConflictingOptions(t *testing.T) {
	auditor := testclone.New(t).OpenAs("").Auditor
	for _, options := range []audit.CheckOptions{{Staged: true, Base: "HEAD"}, {Base: "HEAD", AcceptPin: "abcd"}} {
		_, err := auditor.Check(t.Context(), options)
		testclone.RequireErrorCode(t, err, errcode.InvalidArgument)
	}
}
