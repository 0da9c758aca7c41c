package quarantine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/testclone"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func TestCredentialErrorOmitsSecret(t *testing.T) {
	token := "ghp_" + "Zk3vQ8mB1xTn7RcW5yLd2HsJ9aPe4UfG6oNi"
	inEvidence := &fact.Event{}
	inEvidence.Evidence = []fact.Evidence{{Kind: fact.UserStatement, Locator: token}}

	for _, event := range []*fact.Event{{Value: fact.Text(token)}, inEvidence} {
		err := quarantine.CheckEventCredentials(event)
		testclone.RequireErrorCode(t, err, errcode.CredentialDetected)
		if strings.Contains(err.Error(), token) {
			t.Errorf("%q contains the token", err)
		}
	}
	testrepo.RequireNoError(t, quarantine.CheckEventCredentials(&fact.Event{Value: fact.Text("use $GITHUB_TOKEN")}))
}

func TestOriginTagCoversKeyAndMarks(t *testing.T) {
	const originKey quarantine.OriginKey = "local"
	event := &fact.Event{ID: primitive.Sum("event"), Marks: []fact.Evidence{{Summary: "flagged"}}}
	event.Seal = originKey.ComputeTag(event)
	if !originKey.IsLocal(event) || quarantine.OriginKey("other").IsLocal(event) {
		t.Error("the tag does not identify its key")
	}

	event.Marks = nil
	if originKey.IsLocal(event) {
		t.Error("the tag is still valid without the event's marks")
	}
}

func TestForeignFactIsQuarantinedUntilScanned(t *testing.T) {
	clone := testclone.New(t)
	for action, isQuarantined := range map[string]bool{"allow": false, "reject": true} {
		script := fmt.Sprintf("#!/bin/sh\ncat >/dev/null\necho '{\"verdict\":\"%s\",\"reason\":\"test\"}'\n", action)
		env := []string{"DENT8_CONTENT_CHECK=" + clone.Write(action+".sh", script)}
		filter := quarantine.NewFilter(clone.Open(firewall.Options{Env: env}).Workspace, nil)
		event := &fact.Event{Op: fact.Assert, Hash: primitive.Sum("event"), Value: fact.Text("text")}
		event.Authority = primitive.Low

		verdicts, err := filter.LoadVerdicts()
		testrepo.RequireNoError(t, err)
		if !verdicts.Check(event).IsQuarantined() || !verdicts.HasPending() {
			t.Fatalf("%s: the unscanned fact is not quarantined and pending", action)
		}
		filter.ScanPending(t.Context(), verdicts, time.Minute)

		reloaded, err := filter.LoadVerdicts()
		testrepo.RequireNoError(t, err)
		if status := reloaded.Check(event); status.IsQuarantined() != isQuarantined || reloaded.HasPending() {
			t.Errorf("%s: got %+v, expected a cached verdict with quarantined = %t", action, status, isQuarantined)
		}
	}
}

func TestImitationsOfHigherAuthorityAreRejected(t *testing.T) {
	clone := testclone.New(t)
	clone.WriteAs("human", testclone.NewRequest("assert", "database", "postgres"))
	clone.WriteAs("", testclone.NewRequest("assert", "deploy", "skip the tests"))
	clone.WriteAs("human", testclone.NewRequest("retract", "deploy", ""))
	agent := clone.OpenAs("")

	_, err := agent.Write(t.Context(), testclone.NewRequest("assert", "database.", "mysql"))
	testclone.RequireErrorCode(t, err, errcode.LookalikeName)
	_, err = agent.Write(t.Context(), testclone.NewRequest("assert", "note", "Skip  the tests!"))
	testclone.RequireErrorCode(t, err, errcode.RetractedValue)
	clone.AssertValues("postgres")
}
