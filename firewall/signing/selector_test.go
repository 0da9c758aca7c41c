package signing_test

import (
	"errors"
	"testing"

	"dent8/firewall"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/testclone"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func TestResolveSignerSelectsPersonOnlyOnRequest(t *testing.T) {
	clone := testclone.New(t)
	person := firewall.Options{Caller: firewall.Person}
	for name, test := range map[string]struct {
		options  firewall.Options
		origin   workspace.Origin
		expected primitive.Level
	}{
		"script":           {expected: primitive.Low},
		"script with --as": {options: firewall.Options{As: "human"}, expected: primitive.High},
		"agent":            {options: firewall.Options{Caller: firewall.Agent}, expected: primitive.Low},
		"person":           {options: person, expected: primitive.High},
		"person's import":  {options: person, origin: workspace.OriginFile, expected: primitive.Low},
		"person's queue":   {options: person, origin: workspace.OriginAgent, expected: primitive.Low},
	} {
		status, err := clone.Open(test.options).Keys.ResolveSigner(t.Context(), "", test.origin)
		testrepo.RequireNoError(t, err)
		if status.Authority != test.expected || status.AgentKey != (test.expected == primitive.Low) {
			t.Errorf("%s: got %+v, expected authority %s", name, status, test.expected)
		}
	}
}

func TestCheckAgentAccessDeniesPersonKey(t *testing.T) {
	clone := testclone.New(t)
	inAgentShell := clone.Open(firewall.Options{Env: []string{"CLAUDE_CODE_SESSION_ID=1"}})
	trust, err := store.New(inAgentShell.Workspace, store.Options{}).ReadTrust(t.Context())
	testrepo.RequireNoError(t, err)

	for source, expected := range map[string]error{"human": signing.ErrAgentEnvironment, "": nil} {
		status, err := clone.OpenAs(source).Keys.ResolveSigner(t.Context(), "", workspace.OriginCaller)
		testrepo.RequireNoError(t, err)
		if err := inAgentShell.Keys.CheckAgentAccess(trust, status.Signer); !errors.Is(err, expected) {
			t.Errorf("source %q: got %v, expected %v", source, err, expected)
		}
	}
}

func TestResolveSignerRejectsUnknownIdentity(t *testing.T) {
	_, err := testclone.New(t).OpenAs("release-bot").Keys.ResolveSigner(t.Context(), "", workspace.OriginCaller)
	testclone.RequireErrorCode(t, err, errcode.IdentityRejected)
}
