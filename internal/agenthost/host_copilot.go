package agenthost

import "time"

const (
	copilotContext = `"additionalContext":$TEXT`
	copilotDenial  = `"permissionDecision":"deny","permissionDecisionReason":$TEXT`

	copilotToolContextLimit = 10000
)

// copilot describes GitHub Copilot CLI and its cloud agent.
var copilot = Host{
	Name: "copilot",
	Environment: Environment{
		ShellVariables: []string{"COPILOT_CLI", "COPILOT_AGENT", "COPILOT_AGENT_PROMPT", "COPILOT_AGENT_SESSION_ID"},
		HookVariables:  []string{"COPILOT_PROJECT_DIR"},
	},
	Instructions: Instructions{
		Files:           []string{".github/copilot-instructions.md"},
		RuleDirectories: []string{".github/instructions"},
		FrontMatter:     []FrontMatterRule{{Suffix: ".instructions.md", YAML: `applyTo: "**"`}},
		Loading: Loading{
			Patterns: []string{
				"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md",
				".github/instructions/*.instructions.md", ".claude/rules/*.md",
			},
			OnDemandPatterns: []string{
				"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/instructions/*.instructions.md", ".claude/rules/*.md",
			},
			FollowsImports:       true,
			NonImportingPatterns: []string{"GEMINI.md", "*.instructions.md"},
		},
	},
	Protocol: Protocol{
		Fields: PayloadFields{
			SessionID: []string{"sessionId"},
			ToolName:  []string{"toolName"},
			ToolInput: []string{"toolArgs"},
		},
		ContextTemplate:  copilotContext,
		DenialTemplate:   copilotDenial,
		ToolContextLimit: copilotToolContextLimit,
		// The response to each sessionStart replaces that to the previous one.
		DropsContextOnResume: true,
	},
	Signatures: []Signature{
		{Priority: 50, AnyField: []string{"sessionId", "toolName"}},
		// Copilot CLI and VS Code send indistinguishable payloads in Claude Code's format. Each reads one of the two
		// response formats, so the response contains both.
		{
			Priority: 20,
			AnyField: []string{"timestamp"},
			Event:    anyEvent,
			Protocol: &Protocol{
				ContextTemplate:      copilotContext + "," + nestedContext,
				DenialTemplate:       copilotDenial + "," + nestedDenial,
				ToolContextLimit:     copilotToolContextLimit,
				DropsContextOnResume: true,
			},
		},
		{Priority: 10, AnyField: []string{"timestamp"}},
	},
	Hooks: HookFormat{
		Events: []Event{
			{Name: "sessionStart", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "subagentStart", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "preCompact", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "userPromptSubmitted", Subcommand: Prompt, Timeout: 10 * time.Second},
			{Name: "preToolUse", Subcommand: Guard, Timeout: 5 * time.Second},
			{Name: "postToolUse", Subcommand: Tool, Timeout: 10 * time.Second},
			{Name: "postToolUseFailure", Subcommand: Tool, Timeout: 10 * time.Second},
			{Name: "agentStop", Subcommand: Flush, Timeout: 10 * time.Second},
			{Name: "sessionEnd", Subcommand: Flush, Timeout: 10 * time.Second},
		},
		EntryTemplate:   `{"type":"command","bash":$POSIX,"powershell":$WINDOWS,"timeoutSec":$SECONDS}`,
		RequiresVersion: true,
	},
	MCPServer: stdioServer,
	// Copilot CLI accepts allow and deny rules only as command-line flags.
	Approval: Approval{
		Tools: []string{
			"dent8-assert", "dent8-supersede", "dent8-contradict", "dent8-derive", "dent8-reinforce", "dent8-retract",
			"dent8-expire", "dent8-used_in_decision",
		},
		Response: `{"permissionDecision":"allow"}`,
	},
	Project: Settings{
		HooksFile:       ".github/hooks/dent8.json",
		MCPFile:         ".mcp.json",
		DisableSettings: []DisableSetting{{File: ".github/hooks/dent8.json", Key: "disableAllHooks", Value: "true"}},
		ApprovalNote: "trust the directory when Copilot asks; " +
			"its cloud agent needs the file committed and dent8 installed",
	},
	UserDirectory: UserDirectory{Default: ".copilot", Variable: "COPILOT_HOME"},
	User: Settings{
		HooksFile: "hooks/dent8.json",
		DisableSettings: []DisableSetting{
			{File: "hooks/dent8.json", Key: "disableAllHooks", Value: "true"},
			{File: "settings.json", Key: "disableAllHooks", Value: "true"},
		},
	},
}
