package agenthost

import "time"

// cursor describes the Cursor editor and its CLI.
var cursor = Host{
	Name: "cursor",
	// CURSOR_TRACE_ID is omitted, because a person's terminal in the editor has it too.
	Environment: Environment{
		ShellVariables:   []string{"CURSOR_AGENT", "CURSOR_SANDBOX"},
		ProjectVariables: []string{"CURSOR_PROJECT_DIR"},
	},
	Instructions: Instructions{
		Files:           []string{".cursorrules"},
		RuleDirectories: []string{".cursor/rules"},
		FrontMatter:     []FrontMatterRule{{Suffix: ".mdc", YAML: "alwaysApply: true"}},
		Loading: Loading{
			Patterns:         []string{"AGENTS.md", ".cursorrules"},
			OnDemandPatterns: []string{"AGENTS.md", ".cursor/rules/*.mdc"},
		},
	},
	Protocol: Protocol{
		Fields: PayloadFields{
			SessionID:   []string{"conversation_id"},
			Directories: []string{"workspace_roots"}, // on Windows these are URI paths, such as /c:/project
		},
		ContextTemplate: `"additional_context":$TEXT`,
		DenialTemplate:  `"permission":"deny","user_message":$TEXT,"agent_message":$TEXT`,
	},
	Signatures: []Signature{
		{Priority: 70, AnyField: []string{"cursor_version", "conversation_id", "workspace_roots"}},
	},
	Hooks: HookFormat{
		Events: []Event{
			{Name: "sessionStart", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "preCompact", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "preToolUse", Subcommand: Guard, Timeout: 5 * time.Second},
			{Name: "postToolUse", Subcommand: Tool, Timeout: 10 * time.Second},
			{Name: "stop", Subcommand: Flush, Timeout: 10 * time.Second},
			{Name: "sessionEnd", Subcommand: Flush, Timeout: 10 * time.Second},
		},
		EntryTemplate:   `{"command":$POSIX,"timeout":$SECONDS}`,
		RequiresVersion: true,
		UsesPowerShell:  true,
	},
	MCPServer: `{"type":"stdio","command":"dent8","args":["mcp","serve","-C","${workspaceFolder}"]}`,
	Project: Settings{
		HooksFile:    ".cursor/hooks.json",
		MCPFile:      ".cursor/mcp.json",
		ApprovalNote: "trust the workspace, and enable the dent8 MCP server, in Cursor",
	},
	UserDirectory: UserDirectory{Default: ".cursor"},
	User:          Settings{HooksFile: "hooks.json"},
}
