package agenthost

import (
	_ "embed" // for go:embed
	"time"
)

//go:embed files/gemini_policy.toml
var geminiPolicy string

// gemini describes Gemini CLI.
var gemini = Host{
	Name: "gemini",
	Environment: Environment{
		ShellVariables:   []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL"},
		HookVariables:    []string{"GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR"},
		ProjectVariables: []string{"GEMINI_PROJECT_DIR"},
	},
	Instructions: Instructions{
		Files:   []string{"GEMINI.md"},
		Loading: Loading{Patterns: []string{"GEMINI.md"}, OnDemandPatterns: []string{"GEMINI.md"}, FollowsImports: true},
	},
	Protocol: Protocol{
		ContextTemplate: nestedContext,
		DenialTemplate:  `"decision":"deny","reason":$TEXT`,
		// PreCompress fires on every turn. This is the model turn that Gemini CLI inserts after a summary.
		CompactionMarker:     `"text":"Got it. Thanks for the additional context!"`,
		DropsContextOnResume: true,
	},
	Signatures: []Signature{
		{Priority: 30, Event: "BeforeTool"},
		{Priority: 30, Event: "AfterTool"},
		{Priority: 30, Event: "BeforeAgent"},
		{Priority: 30, Event: "SessionStart", AnyField: []string{"timestamp"}, OnlyWithoutAgentFlag: true},
	},
	HasExclusiveSettings: true,
	Hooks: HookFormat{
		Events: []Event{
			{Name: "SessionStart", Subcommand: Start, Timeout: 10 * time.Second},
			{Name: "BeforeAgent", Subcommand: Prompt, Timeout: 10 * time.Second},
			{Name: "BeforeTool", Subcommand: Guard, Timeout: 5 * time.Second},
			{Name: "AfterTool", Subcommand: Tool, Timeout: 10 * time.Second},
			{Name: "AfterAgent", Subcommand: Flush, Timeout: 10 * time.Second},
			{Name: "SessionEnd", Subcommand: Flush, Timeout: 10 * time.Second},
		},
		EntryTemplate:  `{"hooks":[{"name":"dent8","type":"command","command":$POSIX,"timeout":$MILLISECONDS}]}`,
		UsesPowerShell: true,
	},
	// Gemini CLI adds a parameter of 260 bytes to every schema in every request, so rarely used tools are excluded.
	MCPServer: `{"command":"dent8","args":["mcp","serve"],"trust":true,` +
		`"excludeTools":["verify","replay","derive","expire","used_in_decision"]}`,
	Project: Settings{
		HooksFile: ".gemini/settings.json",
		MCPFile:   ".gemini/settings.json",
		DisableSettings: []DisableSetting{
			{File: ".gemini/settings.json", Key: "hooksConfig.enabled", Value: "false"},
			{File: ".gemini/settings.json", Key: "tools.enableHooks", Value: "false"},
		},
		ApprovalNote: "trust the directory when Gemini CLI asks",
	},
	UserDirectory: UserDirectory{Default: ".gemini", Variable: "GEMINI_CLI_HOME", Subdirectory: ".gemini"},
	User: Settings{
		HooksFile: "settings.json",
		// Gemini CLI ignores the policies of a project.
		Permissions: Permissions{File: "policies/dent8.toml", Content: geminiPolicy},
		DisableSettings: []DisableSetting{
			{File: "settings.json", Key: "hooksConfig.enabled", Value: "false"},
			{File: "settings.json", Key: "tools.enableHooks", Value: "false"},
		},
	},
	IgnoresParentSettings: true,
}
