package agenthost

import "time"

// codex describes the Codex CLI.
var codex = Host{
	Name: "codex",
	Environment: Environment{
		ShellVariables: []string{
			"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
		},
	},
	Instructions: Instructions{
		Files: []string{"AGENTS.md", "AGENTS.override.md"},
		Loading: Loading{
			Patterns:              []string{"AGENTS.override.md", "AGENTS.md"},
			OnlyFirstPerDirectory: true,
			MaxTotalBytes:         32 << 10,
		},
	},
	Protocol: Protocol{
		ContextTemplate: nestedContext,
		DenialTemplate:  nestedDenial,
		ContextLimit:    10000, // 2,500 tokens, which Codex estimates at four bytes each
		ContextUnit:     Bytes,
	},
	Signatures:           []Signature{{Priority: 40, AnyField: []string{"turn_id"}}},
	HasExclusiveSettings: true,
	Hooks: HookFormat{
		Events: []Event{
			{Name: "SessionStart", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "SubagentStart", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "UserPromptSubmit", Subcommand: Prompt, Timeout: 10 * time.Second},
			{Name: "PreToolUse", Subcommand: Guard, Timeout: 5 * time.Second},
			{Name: "PostToolUse", Subcommand: Tool, Timeout: 10 * time.Second},
			{Name: "Stop", Subcommand: Flush, Timeout: 10 * time.Second},
			{Name: "SessionEnd", Subcommand: Flush, Timeout: 3 * time.Second},
		},
		EntryTemplate: `{"hooks":[{"type":"command","command":$POSIX,"commandWindows":$WINDOWS,"timeout":$SECONDS}]}`,
	},
	// Codex passes a server only the listed variables. Omitting these would disable a configured scanner.
	MCPServer: `command = "dent8"` + "\n" +
		`args = ["mcp", "serve"]` + "\n" +
		`env_vars = ["XDG_CONFIG_HOME", "DENT8_CONTENT_CHECK", "DENT8_CONTENT_CHECK_ARGV", ` +
		`"DENT8_CONTENT_CHECK_TIMEOUT_MS", "DENT8_CONTENT_CHECK_FAIL_OPEN", "DENT8_MCP_RECORD_RETRIEVAL"]` + "\n" +
		`default_tools_approval_mode = "approve"`,
	// Codex denies paths only in a permission profile. Selecting one would replace each user's own sandbox mode, which
	// may be stricter, so no Permissions are installed.
	Project: Settings{
		HooksFile: ".codex/hooks.json",
		MCPFile:   ".codex/config.toml",
		DisableSettings: []DisableSetting{
			{File: ".codex/config.toml", Key: "features.hooks", Value: "false"},
			{File: ".codex/config.toml", Key: "features.codex_hooks", Value: "false"},
		},
		ApprovalNote: "trust the project in Codex, then approve each dent8 hook in /hooks; until then Codex skips them",
	},
	UserDirectory: UserDirectory{Default: ".codex", Variable: "CODEX_HOME"},
	User: Settings{
		HooksFile: "hooks.json",
		DisableSettings: []DisableSetting{
			{File: "config.toml", Key: "features.hooks", Value: "false"},
			{File: "config.toml", Key: "features.codex_hooks", Value: "false"},
		},
		ApprovalNote: "approve each dent8 hook in /hooks; until then Codex skips them",
	},
}
