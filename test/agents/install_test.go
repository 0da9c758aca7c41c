package agents_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func buildAllHostsArgs(subcommand string) []string {
	args := []string{"hooks", subcommand}
	for _, host := range []string{"claude-code", "codex", "cursor", "gemini", "copilot", "opencode"} {
		args = append(args, "--agent", host)
	}
	return args
}

// runForAllHosts runs `dent8 hooks` for every host, and requires every entry to be in expectedState.
func runForAllHosts(repo *testrepo.Dir, subcommand, expectedState string) testrepo.Output {
	repo.T.Helper()
	const entryCount = 14 // hooks and the MCP server of six hosts, and the permissions of two
	return repo.RunJSON(buildAllHostsArgs(subcommand)...).
		AssertValues("hooks.*.state", slices.Repeat([]string{expectedState}, entryCount)...)
}

func TestInstallIsIdempotentAndReversible(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Commit("Pin the log")
	runForAllHosts(repo, "install", "installed")
	changes := runForAllHosts(repo, "install", "installed").CollectFields("hooks.*.changed")
	assertEqual(t, "changed values", strings.Join(slices.Compact(changes), ","), "false")

	// Claude Code and Copilot share .mcp.json.
	repo.RunJSON("hooks", "uninstall", "--agent", "copilot").
		AssertElement("hooks", fields{"file": ".mcp.json", "state": "installed", "changed": false}).
		AssertContains("claude-code")

	localSettingsPath := repo.Write(".claude/settings.local.json", `{"disableAllHooks": true}`)
	repo.RunJSON("hooks", "status", "--agent", "claude-code").
		AssertElement("hooks", fields{"what": "hooks", "state": "inactive"}).
		AssertContains("disableAllHooks")
	testrepo.RequireNoError(t, os.Remove(localSettingsPath))

	runForAllHosts(repo, "uninstall", "missing")
	assertEqual(t, "untracked files", repo.Git("clean", "-dn"), "")
	repo.RequireErrorCode("invalid-argument", "hooks", "install", "--agent", "nobody").AssertContains("claude-code")
}

func TestInstallPreservesExistingSettings(t *testing.T) {
	repo := newInitializedRepo(t)
	for path, contents := range map[string][]string{
		".gemini/settings.json": {
			`{"z":1.50,"hooks":{"BeforeTool":[{"hooks":[{"command":"mine"}]}]},"mcpServers":{"a":{}}}`,
			"\ufeff// mine\r\n{\r\n\t\"z\": \"\\u00e9\", // why\r\n\t\"hooks\": {\r\n\t\t\"BeforeTool\": [\r\n" +
				"\t\t\t{\"hooks\": []} // last\r\n\t\t],\r\n\t}, /* end */\r\n}",
			"{\n  // nothing yet\n}\n",
		},
		".claude/settings.json": {
			"{\n  \"permissions\": {\n    \"allow\": [\n      \"Bash(ls)\"\n    ],\n    \"deny\": []\n  }\n}\n",
			`{"permissions":{"allow":[],"ask":[]},"enabledMcpjsonServers":["a"]}`,
		},
		".opencode/opencode.json": {
			"{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}",
			`{"permission": {"bash": "ask"}, "mcp": {"a": {"type": "remote"}}}`,
		},
		".codex/config.toml": {
			"# mine\nmodel = \"m\"\n\n[mcp_servers.a] # why\ncommand = \"a\"\n",
			"\ufeffmodel = \"m\"\r\n# end",
		},
	} {
		for _, original := range contents {
			repo.Write(path, original)
			runForAllHosts(repo, "install", "installed")
			installed := repo.Read(path)
			if strings.Contains(original, "\r") && strings.Count(installed, "\r\n") != strings.Count(installed, "\n") {
				t.Errorf("%s has mixed line endings: %q", path, installed)
			}

			repo.RunDent8(buildAllHostsArgs("uninstall")...)
			runForAllHosts(repo, "status", "missing")
			assertEqual(t, path+" after uninstall", repo.Read(path), original)
		}
	}
}

func TestInstallRejectsUneditableSettings(t *testing.T) {
	const settingsPath = ".claude/settings.json"
	repo := newInitializedRepo(t)
	for _, content := range []string{
		`{"hooks":`, `[]`, `{"hooks":[]}`, `{"hooks":{"Stop":{}}}`, `{"a":1,"a":2}`, "\xff\xfe{\x00}\x00",
	} {
		repo.Write(settingsPath, content)
		repo.RequireErrorCode("invalid-argument", "hooks", "install", "--agent", "claude-code").
			AssertContains(settingsPath)
		assertEqual(t, settingsPath, repo.Read(settingsPath), content)
		if _, err := os.Stat(repo.Join(".mcp.json")); err == nil {
			t.Errorf("install created .mcp.json although it rejected the settings %q", content)
		}
	}

	repo.Write(".codex/config.toml", "mcp_servers = { a = { command = \"a\" } }\n")
	repo.RequireErrorCode("invalid-argument", "hooks", "install", "--agent", "codex")

	// Creating a symlink requires a privilege on Windows.
	if err := os.Symlink(testrepo.New(t).Path, repo.Join(".cursor")); err == nil {
		repo.RequireErrorCode("invalid-argument", "hooks", "install", "--agent", "cursor")
	}
}

// runConfiguredHook runs the shell command that the Claude Code settings specify for event.
func runConfiguredHook(repo *testrepo.Dir, settings, event string) testrepo.Output {
	repo.T.Helper()
	command := getField(repo.T, settings, "hooks."+event+".0.hooks.0.command")
	return repo.Exec("{}", "sh", "-c", command).RequireExitCode(0)
}

func TestInstalledAndSampleHookCommandsRun(t *testing.T) {
	repo := newInitializedRepo(t, "--agent", "claude-code")
	testrepo.RequireProgram(t, "sh")
	installed := repo.Read(".claude/settings.json")
	sample, err := os.ReadFile("../../hooks/agent/settings.sample.json")
	testrepo.RequireNoError(t, err)

	for name, settings := range map[string]string{"installed": installed, "sample": string(sample)} {
		value := "flushed by the " + name + " hook"
		repo.Write(queuePath, formatProposal("note", value)+"not json\n")
		runConfiguredHook(repo, settings, "SessionEnd")
		runConfiguredHook(repo, settings, "SessionStart").AssertContains(value)
	}

	withoutDent8 := repo.With("PATH=" + t.TempDir())
	assertNoOutput(t, runConfiguredHook(withoutDent8, installed, "PreToolUse"))
}
