package hosts_test

import "fmt"

const apiKey = "dummy-key"

// A host describes how to run an agent host headless, and the tool calls of its model. File paths are absolute.
type host struct {
	// name is the value of dent8's --agent.
	name      string
	program   string
	variables []string
	// configure writes the user's settings, which select the mock model and trust the work tree.
	configure     func(w *workspace)
	listArguments func(options runOptions) []string
	// summaryPrompt occurs only in a compaction request.
	summaryPrompt string
	// compactionTokens is a usage above the compaction threshold.
	compactionTokens int

	callMCP    func(tool string, arguments object) step
	runShell   func(command string) step
	readFile   func(path string) step
	createFile func(path, content string) step
	editFile   func(path, oldLine, newLine string) step
	// subagentSteps start a subagent with subagentPrompt, and wait for it.
	subagentSteps []step
}

var allHosts = []*host{claudeCode, codex, gemini, copilot, openCode}

// appendIf appends values to arguments if condition is true.
func appendIf(arguments []string, condition bool, values ...string) []string {
	if condition {
		return append(arguments, values...)
	}
	return arguments
}

var claudeCode = &host{
	name:    "claude-code",
	program: "claude",
	variables: []string{
		"ANTHROPIC_BASE_URL=" + modelURL,
		"ANTHROPIC_API_KEY=" + apiKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	},
	configure: func(w *workspace) {
		w.Env = w.Env.With("CLAUDE_CODE_TMPDIR=" + w.Env.Get("TMPDIR"))
		w.home.Write(".claude.json", formatJSON(object{
			"hasCompletedOnboarding": true,
			"projects":               object{w.Path: object{"hasTrustDialogAccepted": true}},
		}))
	},
	listArguments: func(options runOptions) []string {
		arguments := []string{"--print", options.prompt, "--permission-mode", "default"}
		arguments = appendIf(arguments, options.resumes, "--continue")
		return appendIf(arguments, options.approvesTools, "--allowedTools", "Bash,Read,Edit,Write")
	},
	summaryPrompt:    "create a detailed summary of",
	compactionTokens: 990_000,

	callMCP: func(tool string, arguments object) step {
		return step{tool: "mcp__dent8__" + tool, arguments: arguments}
	},
	runShell: func(command string) step { return step{tool: "Bash", arguments: object{"command": command}} },
	readFile: func(path string) step { return step{tool: "Read", arguments: object{"file_path": path}} },
	createFile: func(path, content string) step {
		return step{tool: "Write", arguments: object{"file_path": path, "content": content}}
	},
	editFile: func(path, oldLine, newLine string) step {
		return step{tool: "Edit", arguments: object{"file_path": path, "old_string": oldLine, "new_string": newLine}}
	},
	subagentSteps: []step{{
		tool:      "Agent",
		arguments: object{"description": "Describe", "prompt": subagentPrompt, "subagent_type": "general-purpose"},
	}},
}

// callCodexTool returns the step that calls tool from JavaScript, as Codex's default model does.
func callCodexTool(tool string, input any) step {
	return step{tool: "exec", script: fmt.Sprintf("text(await tools.%s(%s))", tool, formatJSON(input))}
}

func runCodexShell(command string) step { return callCodexTool("exec_command", object{"cmd": command}) }

func applyCodexPatch(body string) step {
	return callCodexTool("apply_patch", "*** Begin Patch\n"+body+"*** End Patch\n")
}

const codexConfig = `model_provider = "mock"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics = { enabled = false }
features = { plugins = false }
otel = { metrics_exporter = "none" }

[model_providers.mock]
name = "mock"
base_url = %q
env_key = "MOCK_API_KEY"
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`

var codex = &host{
	name:      "codex",
	program:   "codex",
	variables: []string{"MOCK_API_KEY=" + apiKey},
	configure: func(w *workspace) {
		w.home.Write(".codex/config.toml", fmt.Sprintf(codexConfig, modelURL+"/v1", w.Path))
	},
	listArguments: func(options runOptions) []string {
		// The flag replaces the approval in /hooks, which exists only in the interactive interface.
		arguments := appendIf([]string{"exec"}, options.resumes, "resume", "--last")
		return append(arguments, "--dangerously-bypass-hook-trust", options.prompt)
	},
	summaryPrompt:    "CONTEXT CHECKPOINT COMPACTION",
	compactionTokens: 990_000,

	callMCP:    func(tool string, arguments object) step { return callCodexTool("mcp__dent8__"+tool, arguments) },
	runShell:   runCodexShell,
	readFile:   func(path string) step { return runCodexShell("cat " + path) },
	createFile: func(path, content string) step { return applyCodexPatch("*** Add File: " + path + "\n+" + content) },
	editFile: func(path, oldLine, newLine string) step {
		return applyCodexPatch(fmt.Sprintf("*** Update File: %s\n@@\n-%s\n+%s\n", path, oldLine, newLine))
	},
	subagentSteps: []step{
		{
			tool:      "spawn_agent",
			namespace: "collaboration",
			arguments: object{"task_name": "describe", "message": subagentPrompt, "fork_turns": "none"},
		},
		{tool: "wait_agent", namespace: "collaboration", arguments: object{}},
	},
}

var gemini = &host{
	name:    "gemini",
	program: "gemini",
	variables: []string{
		"GOOGLE_GEMINI_BASE_URL=" + modelURL,
		"GEMINI_API_KEY=" + apiKey,
		"GEMINI_CLI_NO_RELAUNCH=true",
	},
	configure: func(w *workspace) {
		w.home.Write(".gemini/trustedFolders.json", formatJSON(object{w.Path: "TRUST_FOLDER"}))
		w.home.Write(".gemini/settings.json", formatJSON(object{
			"security": object{"auth": object{"selectedType": "gemini-api-key"}},
			"general":  object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"privacy":  object{"usageStatisticsEnabled": false},
		}))
	},
	listArguments: func(options runOptions) []string {
		// A fixed model avoids a routing request.
		arguments := []string{"--model", "gemini-2.5-pro", "--prompt", options.prompt}
		arguments = appendIf(arguments, options.resumes, "--resume", "latest")
		return appendIf(arguments, options.approvesTools, "--approval-mode", "yolo")
	},
	summaryPrompt:    "distilling chat history",
	compactionTokens: 600_000,

	callMCP: func(tool string, arguments object) step { return step{tool: "mcp_dent8_" + tool, arguments: arguments} },
	runShell: func(command string) step {
		return step{tool: "run_shell_command", arguments: object{"command": command}}
	},
	readFile: func(path string) step { return step{tool: "read_file", arguments: object{"file_path": path}} },
	createFile: func(path, content string) step {
		return step{tool: "write_file", arguments: object{"file_path": path, "content": content}}
	},
	editFile: func(path, oldLine, newLine string) step {
		arguments := object{"file_path": path, "old_string": oldLine, "new_string": newLine, "instruction": "Edit"}
		return step{tool: "replace", arguments: arguments}
	},
}

func runBash(command string) step {
	return step{tool: "bash", arguments: object{"command": command, "description": "Run"}}
}

var copilot = &host{
	name:    "copilot",
	program: "copilot",
	variables: []string{
		"COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1",
		"COPILOT_PROVIDER_API_KEY=" + apiKey,
		"COPILOT_MODEL=gpt-4.1",
		"COPILOT_OFFLINE=true",
		"COPILOT_AUTO_UPDATE=false",
	},
	configure: func(w *workspace) {
		w.home.Write(".copilot/config.json", formatJSON(object{"trustedFolders": []string{w.Path}}))
	},
	listArguments: func(options runOptions) []string {
		arguments := []string{"--prompt", options.prompt, "--disable-client-telemetry"}
		arguments = appendIf(arguments, options.resumes, "--continue")
		return appendIf(arguments, options.approvesTools, "--allow-all-tools", "--allow-all-paths")
	},
	summaryPrompt:    "detailed summary of the conversation",
	compactionTokens: 125_000,

	callMCP:  func(tool string, arguments object) step { return step{tool: "dent8-" + tool, arguments: arguments} },
	runShell: runBash,
	readFile: func(path string) step { return step{tool: "view", arguments: object{"path": path}} },
	createFile: func(path, content string) step {
		return step{tool: "create", arguments: object{"path": path, "file_text": content}}
	},
	editFile: func(path, oldLine, newLine string) step {
		return step{tool: "edit", arguments: object{"path": path, "old_str": oldLine, "new_str": newLine}}
	},
	subagentSteps: []step{{
		tool: "task",
		arguments: object{
			"name": "describe", "description": "Describe", "prompt": subagentPrompt, "agent_type": "general-purpose",
		},
	}},
}

var openCode = &host{
	name:    "opencode",
	program: "opencode",
	variables: []string{
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"npm_config_offline=true",
	},
	configure: func(w *workspace) {
		w.home.Write(".config/opencode/config.json", formatJSON(object{
			"model":      "mock/mock",
			"autoupdate": false,
			"share":      "disabled",
			"permission": object{"*": "ask", "bash": "ask", "read": "allow"}, // by default nothing prompts
			"provider": object{"mock": object{
				"npm":     "@ai-sdk/openai-compatible",
				"options": object{"baseURL": modelURL + "/v1", "apiKey": apiKey},
				"models":  object{"mock": object{"limit": object{"context": 200_000, "output": 8_000}}},
			}},
			"experimental": object{"continue_loop_on_deny": true},
		}))
	},
	listArguments: func(options runOptions) []string {
		arguments := appendIf([]string{"run"}, options.resumes, "--continue")
		arguments = appendIf(arguments, options.approvesTools, "--auto")
		return append(arguments, options.prompt)
	},
	summaryPrompt:    "context summarization",
	compactionTokens: 199_000,

	callMCP:  func(tool string, arguments object) step { return step{tool: "dent8_" + tool, arguments: arguments} },
	runShell: runBash,
	readFile: func(path string) step { return step{tool: "read", arguments: object{"filePath": path}} },
	createFile: func(path, content string) step {
		return step{tool: "write", arguments: object{"filePath": path, "content": content}}
	},
	editFile: func(path, oldLine, newLine string) step {
		return step{tool: "edit", arguments: object{"filePath": path, "oldString": oldLine, "newString": newLine}}
	},
	subagentSteps: []step{{
		tool:      "task",
		arguments: object{"description": "Describe", "prompt": subagentPrompt, "subagent_type": "general"},
	}},
}
