package agents

import (
	"testing"

	"dent8/internal/testrepo"
)

func TestPromptBetweenDuplicateResumeHooksDoesNotRepeatThePack(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.RunDent8("init")
	repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	runHook := func(subcommand, fields string) testrepo.Output {
		payload := `{"sessionId":"s",` + fields + `}`
		return repo.Exec(payload, "dent8", "hook", subcommand, "--agent", "copilot").RequireExitCode(0)
	}

	const resumeFields = `"source":"resume","timestamp":1799351394932`
	runHook("start", resumeFields).AssertContains("postgres")
	runHook("prompt", `"prompt":"Continue.","timestamp":1799351394940`)
	runHook("start", resumeFields).AssertNotContains("postgres")
	runHook("start", `"source":"resume","timestamp":1799351399000`).AssertContains("postgres")
}
