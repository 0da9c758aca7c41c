package agenthost

import "testing"

func TestGetLoadTime(t *testing.T) {
	const fileBytes = 20_000

	cases := []struct {
		name      string
		host      string
		directory string
		// otherFile is in the work tree besides origin.File.
		otherFile string
		origin    Origin
		expected  LoadTime
	}{
		{name: "own file", host: "claude-code", origin: Origin{File: "CLAUDE.md"}, expected: LoadedAtStart},
		{name: "nested", host: "claude-code", origin: Origin{File: "web/CLAUDE.md"}, expected: LoadedOnDemand},
		{name: "fallback", host: "claude-code", origin: Origin{File: "AGENTS.md"}, expected: LoadedAtStart},
		{name: "hidden fallback", host: "claude-code", otherFile: "CLAUDE.local.md", origin: Origin{File: "AGENTS.md"}},
		{name: "nested fallback", host: "claude-code", origin: Origin{File: "web/AGENTS.md"}},
		{
			name:     "import",
			host:     "claude-code",
			origin:   Origin{File: "CLAUDE.md", IsImported: true},
			expected: LoadedAtStart,
		},
		{
			name:     "globs",
			host:     "claude-code",
			origin:   Origin{File: ".claude/rules/ui/a.md", HasGlobs: true},
			expected: LoadedOnDemand,
		},
		{name: "foreign directory", host: "codex", origin: Origin{File: ".cursor/rules/a.mdc"}},
		{name: "import", host: "codex", origin: Origin{File: "AGENTS.md", IsImported: true}},
		{name: "override", host: "codex", otherFile: "AGENTS.override.md", origin: Origin{File: "AGENTS.md"}},
		{name: "below the working directory", host: "codex", origin: Origin{File: "web/AGENTS.md"}},
		{name: "sibling directory", host: "codex", directory: "website", origin: Origin{File: "web/AGENTS.md"}},
		{
			name:      "within the size limit",
			host:      "codex",
			directory: "web/src",
			otherFile: "AGENTS.md",
			origin:    Origin{File: "web/AGENTS.md", EndOffset: 12_000},
			expected:  LoadedAtStart,
		},
		{
			name:      "past the size limit",
			host:      "codex",
			directory: "web/src",
			otherFile: "AGENTS.md",
			origin:    Origin{File: "web/AGENTS.md", EndOffset: 13_000},
		},
		{name: "nested", host: "opencode", origin: Origin{File: "web/AGENTS.md"}, expected: LoadedOnDemand},
		{name: "foreign file", host: "gemini", origin: Origin{File: "AGENTS.md"}},
		{name: "shared file", host: "copilot", origin: Origin{File: "GEMINI.md"}, expected: LoadedAtStart},
		{name: "ignored import", host: "copilot", origin: Origin{File: "GEMINI.md", IsImported: true}},
	}
	for _, c := range cases {
		host, err := Lookup(c.host)
		if err != nil {
			t.Fatal(err)
		}

		session := host.NewSession(c.directory, func(name string) int {
			if name == c.origin.File || name == c.otherFile {
				return fileBytes
			}
			return -1
		})
		if actual := session.GetLoadTime([]Origin{c.origin}); actual != c.expected {
			t.Errorf("%s, %s: load time is %d, expected %d", c.host, c.name, actual, c.expected)
		}

		emptySession := host.NewSession(c.directory, func(string) int { return -1 })
		if actual := emptySession.GetLoadTime([]Origin{c.origin}); actual != NeverLoaded {
			t.Errorf("%s, %s: load time of a file that is not in the work tree is %d", c.host, c.name, actual)
		}
	}
}

func TestFindByEnvironmentRequiresOneHost(t *testing.T) {
	variables := map[string]string{"CODEX_THREAD_ID": "1"}
	getenv := func(name string) string { return variables[name] }
	if host := FindByEnvironment(getenv); host != &codex {
		t.Errorf("host is %v, expected codex", host)
	}

	variables["CLAUDE_CODE_SESSION_ID"] = "1"
	if host := FindByEnvironment(getenv); host != nil {
		t.Errorf("host is %s, expected none", host.Name)
	}
}
