package agenthost

// otherHosts are the hosts that dent8 recognizes by their variables or instruction files, but installs no hooks for.
var otherHosts = []*Host{
	{Name: "antigravity", Environment: Environment{ShellVariables: []string{"ANTIGRAVITY_AGENT"}}},
	{Name: "augment", Environment: Environment{ShellVariables: []string{"AUGMENT_AGENT"}}},
	{Name: "amp", Environment: Environment{ValueVariables: []Variable{{Name: "AGENT", Value: "amp"}}}},
	{Name: "generic", Environment: Environment{ShellVariables: []string{"AI_AGENT"}}}, // set by several hosts
	{
		Name: "devin",
		Instructions: Instructions{
			RuleDirectories: []string{".devin/rules"},
			FrontMatter:     []FrontMatterRule{{Directory: ".devin/rules", YAML: "trigger: always_on"}},
		},
	},
	{
		Name: "windsurf",
		Instructions: Instructions{
			Files:           []string{".windsurfrules"},
			RuleDirectories: []string{".windsurf/rules"},
			FrontMatter:     []FrontMatterRule{{Directory: ".windsurf/rules", YAML: "trigger: always_on"}},
		},
	},
}
