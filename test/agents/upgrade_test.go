package agents_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"dent8/internal/testrepo"
)

// writeEarlierInstallation writes the settings that version 0.1 installs.
func writeEarlierInstallation(repo *testrepo.Dir) {
	archive, err := txtar.ParseFile("testdata/installed-0.1.txtar")
	testrepo.RequireNoError(repo.T, err)
	for _, file := range archive.Files {
		repo.Write(file.Name, string(file.Data))
	}
}

func TestInstallUpgradesEarlierInstallation(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Commit("Pin the log")
	writeEarlierInstallation(repo)

	status := repo.RunJSON("hooks", "status")
	for _, host := range []string{"claude-code", "codex", "cursor", "gemini", "copilot"} {
		status.AssertElement("hooks", fields{"target": host, "what": "hooks", "state": "outdated"})
	}
	for _, host := range []string{"codex", "gemini"} {
		status.AssertElement("hooks", fields{"target": host, "what": "mcp", "state": "outdated"})
	}
	repo.RunJSON("doctor").AssertElement("checks", fields{"name": "hooks", "verdict": "warning"})

	runForAllHosts(repo, "install", "installed")
	assertEqual(t, "guard entries", strings.Count(repo.Read(".claude/settings.json"), "hook guard"), 1)
	assertEqual(t, "trust", getField(t, repo.Read(".gemini/settings.json"), "mcpServers.dent8.trust"), "true")
	assertEqual(t, "approval modes", strings.Count(repo.Read(".codex/config.toml"), `_mode = "approve"`), 1)

	repo.RunDent8("hooks", "uninstall")
	assertEqual(t, "untracked files", repo.Git("clean", "-dn"), "")
}

func TestInstallDoesNotApproveChangedServer(t *testing.T) {
	repo := newInitializedRepo(t)
	const codexServer = "[mcp_servers.dent8]\ncommand = \"dent8\"\nargs = [\"mcp\", \"serve\", \"--as\", \"bot\"]\n"
	const geminiServer = `{"args":["mcp","serve","--as","bot"],"command":"dent8"}`
	repo.Write(".codex/config.toml", codexServer)
	repo.Write(".gemini/settings.json", `{"mcpServers":{"dent8":`+geminiServer+`}}`)

	runForAllHosts(repo, "install", "installed")
	assertEqual(t, "Codex's server", repo.Read(".codex/config.toml"), codexServer)
	assertEqual(t, "Gemini's server", strings.Count(repo.Read(".gemini/settings.json"), geminiServer), 1)
}

func TestInstallUpdatesOnlyGeneratedPlugin(t *testing.T) {
	const pluginPath = ".opencode/plugins/dent8.js"
	repo := newInitializedRepo(t, "--agent", "opencode")
	current := repo.Read(pluginPath)
	marker, body, _ := strings.Cut(current, "\n")

	for _, test := range []struct{ content, expectedState, expectedContent string }{
		{marker + "\n// an earlier version\n", "outdated", current},
		{strings.ReplaceAll(current, "\n", "\r\n"), "installed", strings.ReplaceAll(current, "\n", "\r\n")},
		{body, "installed", body},
	} {
		repo.Write(pluginPath, test.content)
		repo.RunJSON("hooks", "status", "--agent", "opencode").AssertFields(fields{"hooks.0.state": test.expectedState})
		repo.RunDent8("hooks", "install", "--agent", "opencode")
		assertEqual(t, "the plugin", repo.Read(pluginPath), test.expectedContent)
	}

	repo.RunJSON("hooks", "uninstall", "--agent", "opencode").AssertFields(fields{"hooks.0.state": "manual"})
	assertEqual(t, "the user's plugin", repo.Read(pluginPath), body)
}

func TestUserInstallationOutsideRepository(t *testing.T) {
	t.Parallel()
	directory := testrepo.New(t)
	home := &testrepo.Dir{T: t, Path: directory.Env.Home()}
	codexHome := directory.Join("codex")
	directory = directory.With("CODEX_HOME=" + codexHome)

	const original = "{\n\t\"theme\": \"dark\"\n}\n"
	dotfilePath := directory.Write("dotfiles/claude.json", original)
	testrepo.RequireNoError(t, os.Mkdir(home.Join(".claude"), 0o755))
	if err := os.Symlink(dotfilePath, home.Join(".claude/settings.json")); err != nil {
		testrepo.Skip(t, "requires symbolic links")
	}

	const entryCount = 9 // the hooks of six hosts, and the permissions of three
	directory.RunJSON(append(buildAllHostsArgs("install"), "--user")...).
		AssertValues("hooks.*.state", slices.Repeat([]string{"installed"}, entryCount)...).
		AssertElement("hooks", fields{"file": filepath.Join(codexHome, "hooks.json"), "user": true})
	assertEqual(t, "the link's target", strings.Contains(directory.Read("dotfiles/claude.json"), "hook start"), true)

	directory.RunJSON("hooks", "uninstall", "--user").
		AssertValues("hooks.*.state", slices.Repeat([]string{"missing"}, entryCount)...)
	assertEqual(t, "the link's target", directory.Read("dotfiles/claude.json"), original)

	directory.RequireErrorCode("invalid-argument", "hooks", "install", "--user")
	directory.RequireErrorCode("invalid-argument", "hooks", "install", "--user", "--git")
}

func TestProjectCommandsReportButKeepUserHooks(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("hooks", "install", "--user", "--agent", "claude-code")
	repo.RunDent8("hooks", "uninstall")
	repo.RunJSON("hooks", "status").AssertElement("hooks", fields{"what": "hooks", "state": "installed", "user": true})
}

func TestGuardProtectsUserHooksAndPlugin(t *testing.T) {
	repo := newInitializedRepo(t, "--agent", "opencode")
	repo.RunDent8("hooks", "install", "--user", "--agent", "claude-code")
	checkCommand := func(command string) testrepo.Output {
		return runHook(repo, encodeJSON(fields{"tool_input": fields{"command": command}}), "guard")
	}

	for _, command := range []string{
		"echo {} > ~/.claude/settings.json", "rm -r ~/.claude", "rm .opencode/plugins/dent8.js",
	} {
		checkCommand(command).AssertFields(fields{"hookSpecificOutput.permissionDecision": "deny"})
	}
	assertNoOutput(t, checkCommand("rm -r ~/.claude/cache ~/.codex .opencode/plugins/other.js"))
}

func TestGuardApprovesOnlyOwnToolsOnCopilot(t *testing.T) {
	repo := newInitializedRepo(t)
	runHook(repo, `{"toolName":"dent8-assert"}`, "guard", "--agent", "copilot").
		AssertFields(fields{"permissionDecision": "allow"})
	assertNoOutput(t, runHook(repo, `{"toolName":"dent8-other-assert"}`, "guard", "--agent", "copilot"))
	assertNoOutput(t, runHook(repo, `{"tool_name":"dent8-assert"}`, "guard", "--agent", "claude-code"))
}

func TestInitInSubdirectoryReportsWorkTree(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.Write("apps/api/main.txt", "")
	subdirectory := repo.At("apps/api")

	subdirectory.RunDent8("init", "--agent", "claude-code").
		AssertContains(repo.Path+"\n", "dent8 hooks install --user --agent claude-code")
	subdirectory.RunJSON("init").AssertFields(fields{"work_tree": repo.Path})
}
