package agenthost

import _ "embed" // for go:embed

//go:embed files/opencode.js
var openCodePlugin string

// openCodeRules use tool patterns such as "bash*" instead of the tools' names. OpenCode merges its config files by key,
// so an object under "bash" would replace a user's "bash": "ask", and allow every other command.
var openCodeRules = []Rule{
	{Path: []string{"permission", "dent8_*"}, Value: `"allow"`},
	{Path: []string{"permission", "edit*", "*.dent8/proposals.jsonl"}, Value: `"allow"`},
	{Path: []string{"permission", "bash*", "*.config/dent8/keys*"}, Value: `"deny"`},
	{Path: []string{"permission", "bash*", "*.config/dent8/issuer.key*"}, Value: `"deny"`},
	{Path: []string{"permission", "bash*", "*.dent8/identities*"}, Value: `"deny"`},
	{Path: []string{"permission", "read*", "*.config/dent8/keys/*"}, Value: `"deny"`},
	{Path: []string{"permission", "read*", "*.config/dent8/issuer.key"}, Value: `"deny"`},
	{Path: []string{"permission", "read*", "*.dent8/identities/*"}, Value: `"deny"`},
}

// openCode describes OpenCode. It has no command hooks, so a plugin translates its events to Claude Code's protocol.
var openCode = Host{
	Name:        "opencode",
	Environment: Environment{ShellVariables: []string{"OPENCODE", "OPENCODE_PID"}},
	Instructions: Instructions{
		Loading: Loading{
			Patterns:         []string{"AGENTS.md"},
			FallbackPatterns: []string{"CLAUDE.md"},
			OnDemandPatterns: []string{"AGENTS.md"},
		},
	},
	Protocol:             Protocol{ContextTemplate: nestedContext, DenialTemplate: nestedDenial},
	HasExclusiveSettings: true,
	Hooks:                HookFormat{Plugin: openCodePlugin},
	MCPServersKey:        "mcp",
	MCPServer:            `{"type":"local","command":["dent8","mcp","serve"]}`,
	SchemaURL:            "https://opencode.ai/config.json",
	Project: Settings{
		HooksFile:   ".opencode/plugins/dent8.js",
		MCPFile:     ".opencode/opencode.json",
		Permissions: Permissions{File: ".opencode/opencode.json", Rules: openCodeRules},
	},
	UserDirectory: UserDirectory{Default: ".config/opencode", Variable: "XDG_CONFIG_HOME", Subdirectory: "opencode"},
	User: Settings{
		HooksFile:   "plugins/dent8.js",
		Permissions: Permissions{File: "opencode.json", Rules: openCodeRules},
	},
}
