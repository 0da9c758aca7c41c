package agenthost

import "time"

// claudeCode describes Claude Code. Cursor, Copilot CLI and VS Code also run the hooks in its settings.
var claudeCode = Host{
	Name: "claude-code",
	Environment: Environment{
		ShellVariables:     []string{"CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"},
		AmbiguousVariables: []string{"CLAUDECODE"},
		ProjectVariables:   []string{"CLAUDE_PROJECT_DIR"},
	},
	Instructions: Instructions{
		Files:           []string{"CLAUDE.md", "CLAUDE.local.md", "MEMORY.md"},
		RuleDirectories: []string{".claude/rules"},
		Loading: Loading{
			Patterns:         []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/*.md"},
			FallbackPatterns: []string{"AGENTS.md", ".claude/AGENTS.md"},
			OnDemandPatterns: []string{"CLAUDE.md", "CLAUDE.local.md", ".claude/rules/*.md"},
			FollowsImports:   true,
		},
	},
	Protocol: Protocol{
		// The camel-case fields are those of VS Code.
		Fields: PayloadFields{
			EventName:   []string{"hook_event_name", "hookEventName"},
			SessionID:   []string{"session_id"},
			ToolName:    []string{"tool_name"},
			ToolInput:   []string{"tool_input", "toolInput"},
			Directories: []string{"cwd"},
		},
		ContextTemplate: nestedContext,
		DenialTemplate:  nestedDenial,
		ContextLimit:    10000,
		ContextUnit:     UTF16CodeUnits,
	},
	Signatures: []Signature{
		{Priority: 60, AnyField: []string{"hookEventName"}}, // VS Code, which accepts the same responses
	},
	Hooks: HookFormat{
		Events: []Event{
			{Name: "SessionStart", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "SubagentStart", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "UserPromptSubmit", Subcommand: Prompt, Timeout: 10 * time.Second},
			{Name: "PreToolUse", Subcommand: Guard, Timeout: 5 * time.Second},
			{Name: "PostToolUse", Subcommand: Tool, Timeout: 10 * time.Second},
			{Name: "PostToolUseFailure", Subcommand: Tool, Timeout: 10 * time.Second},
			{Name: "Stop", Subcommand: Flush, Timeout: 10 * time.Second},
			{Name: "SessionEnd", Subcommand: Flush, Timeout: 10 * time.Second},
		},
		EntryTemplate: `{"hooks":[{"type":"command","command":$POSIX,"timeout":$SECONDS}]}`,
	},
	MCPServer: stdioServer,
	Project: Settings{
		HooksFile: ".claude/settings.json",
		MCPFile:   ".mcp.json",
		Permissions: Permissions{
			File:  ".claude/settings.json",
			Rules: append(newClaudeCodeRules("/"), newElementRules("enabledMcpjsonServers", "dent8")...),
		},
		DisableSettings: []DisableSetting{
			{File: ".claude/settings.json", Key: "disableAllHooks", Value: "true"},
			{File: ".claude/settings.local.json", Key: "disableAllHooks", Value: "true"},
		},
		ApprovalNote: "trust the directory when Claude Code asks",
	},
	UserDirectory: UserDirectory{Default: ".claude", Variable: "CLAUDE_CONFIG_DIR"},
	User: Settings{
		HooksFile:       "settings.json",
		Permissions:     Permissions{File: "settings.json", Rules: newClaudeCodeRules("//**/")},
		DisableSettings: []DisableSetting{{File: "settings.json", Key: "disableAllHooks", Value: "true"}},
	},
	IgnoresParentSettings: true,
}

// newClaudeCodeRules returns the permission rules. rootPattern matches the root of a work tree: "/" is the project of
// the settings file, and "//" is the root of the file system.
func newClaudeCodeRules(rootPattern string) []Rule {
	allowRules := newElementRules("permissions.allow",
		"mcp__dent8",
		"Edit("+rootPattern+".dent8/proposals.jsonl)",
	)
	denyRules := newElementRules("permissions.deny",
		"Read(~/.config/dent8/keys/**)",
		"Read(~/.config/dent8/issuer.key)",
		"Read("+rootPattern+".dent8/identities/**)",
	)
	return append(allowRules, denyRules...)
}
