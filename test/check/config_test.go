package check_test

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// getConfigVerdict returns the verdict of doctor's config check, or "" if there is none.
func getConfigVerdict(repo *testrepo.Dir) string {
	repo.T.Helper()
	var result struct {
		Checks []struct {
			Name    string `json:"name"`
			Verdict string `json:"verdict"`
		} `json:"checks"`
	}
	testrepo.RequireNoError(repo.T, json.Unmarshal([]byte(repo.ExecJSON("doctor").Stdout), &result))

	for _, entry := range result.Checks {
		if entry.Name == "config" {
			return entry.Verdict
		}
	}
	return ""
}

func TestConfigValueNeverStopsDelivery(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	validConfig := repo.Read(configPath)

	for setting, expected := range map[string]string{
		"budget = 4000":       "",
		"budget = 420":        "problem",
		"budget = 300":        "problem",
		"budget = 9,000":      "problem",
		"remote_ref = 1":      "problem",
		"[future]\nlimit = 1": "warning",
	} {
		repo.Write(configPath, validConfig+setting+"\n")

		repo.RunDent8("context").AssertContains("make test")
		repo.RunDent8("hook", "start", "--agent", "claude-code").AssertContains("make test")
		if actual := getConfigVerdict(repo); actual != expected {
			t.Errorf("%s: doctor's verdict = %q, expected %q", setting, actual, expected)
		}
	}
}

func TestConfiguredBudgetNeverEmptiesPack(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.RunDent8("assert", "repo:app", "deploy", strings.Repeat("needs review ", 60), "--as", "human")
	repo.Write(configPath, repo.Read(configPath)+"budget = 1000\n")

	repo.RunDent8("hook", "start", "--agent", "claude-code").AssertContains("needs review")
}

func TestCheckReportsConfigChanges(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	validConfig := repo.Read(configPath)
	runHooksCommand(repo, "install")

	for _, setting := range []string{"budget = 2000", "future = true"} {
		repo.Write(configPath, validConfig+setting+"\n")
		repo.Commit("Change the config")
		runCheck(repo, "--base", "HEAD~").RequireExitCode(0).AssertFinding("CONFIG")
	}

	for _, setting := range []string{`fail_on = "drift"`, "budget = ["} {
		repo.Write(configPath, validConfig+setting+"\n")
		execGit(repo, "commit", "-am", "Break the config").RequireExitCode(1)
	}
}
