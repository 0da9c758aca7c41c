package githook

import (
	"strings"
	"testing"
)

func TestAddAndRemoveCommand(t *testing.T) {
	testHook := hook{name: "pre-push", command: "COMMAND"}
	script := newScriptFile("pre-push")
	lefthook := newLefthookFile("lefthook.yml")

	for _, test := range []struct {
		name     string
		file     hookFile
		original string
		expected string // with @ for lineTag, or "" if the file cannot be edited
	}{
		{"shell", script, "#!/usr/bin/env bash\nexit 0\n", "#!/usr/bin/env bash\nCOMMAND@\nexit 0\n"},
		{"CRLF", script, "#!/bin/sh\r\nls\r\n", "#!/bin/sh\r\nCOMMAND@\r\nls\r\n"},
		{"no shebang", script, "npm test", "COMMAND@\nnpm test"},
		{"husky 8", script, "#!/bin/sh\n. ./_/husky.sh\nls", "#!/bin/sh\n. ./_/husky.sh\nCOMMAND@\nls"},
		{"python", script, "#!/usr/bin/env python3\n", ""},
		{"empty config", lefthook, "", "pre-push:@\n  commands:@\n    dent8:@\n      run: COMMAND@\n"},
		{
			"existing commands", lefthook,
			"pre-push:\n    commands:\n        lint: {}\n",
			"pre-push:\n    commands:\n        dent8:@\n          run: COMMAND@\n        lint: {}\n",
		},
		{"name in use", lefthook, "pre-push:\n  commands:\n    dent8:\n      run: ls\n", ""},
		{"flow style", lefthook, "pre-push: {commands: {}}\n", ""},
		{"merge key", lefthook, "pre-push:\n  <<: *shared\n", ""},
		{"TOML", newLefthookFile("lefthook.toml"), "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			lines := test.file.addCommand(strings.Split(test.original, "\n"), testHook)
			expected := strings.ReplaceAll(test.expected, "@", lineTag)
			if actual := strings.Join(lines, "\n"); actual != expected {
				t.Fatalf("after addCommand: %q, expected %q", actual, expected)
			}
			if lines == nil {
				return
			}

			if actual := strings.Join(test.file.removeCommands(lines), "\n"); actual != test.original {
				t.Errorf("after removeCommands: %q, expected %q", actual, test.original)
			}
		})
	}
}

func TestRemoveDeletesGeneratedScript(t *testing.T) {
	if lines := removeFromScript(addToScript(nil, listHooks()[0])); lines != nil {
		t.Errorf("removeFromScript returned %q, expected nil", lines)
	}
}

func TestInstallUpgradesOutdatedLine(t *testing.T) {
	prePush := listHooks()[1]
	outdated := "  run: if true; then dent8 sync </dev/null; fi" + lineTag + "\r"
	expected := "  run: " + prePush.command + lineTag + "\r"

	lines := installCommand(newLefthookFile("lefthook.yml"), prePush, []string{outdated})
	if len(lines) != 1 || lines[0] != expected {
		t.Errorf("installCommand returned %q, expected %q", lines, expected)
	}
}
