package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dent8/internal/errcode"
)

const (
	testLogID = "5a08152d7a830f0b642203aef31a077c05c8e262"
	pinLine   = `log = "` + testLogID + "\"\n"
)

func TestInvalidSettingKeepsPin(t *testing.T) {
	for setting, expectedKind := range map[string]ProblemKind{
		"budget = 420":                     InvalidValue,
		"serve_instruction_files = 0":      InvalidValue,
		"budget = -1":                      InvalidValue,
		`budget = "high"`:                  InvalidValue,
		"budget = 4000.5":                  InvalidValue,
		"subject = 7":                      InvalidValue,
		`subject = ":"`:                    InvalidValue,
		`fail_on = "drift"`:                InvalidValue,
		`remote_ref = "refs/heads/main"`:   InvalidValue,
		"budget = 9,000":                   InvalidSyntax,
		"budget = 99999999999999999999999": InvalidSyntax,
		"budget = 1\nbudget = 2":           InvalidSyntax,
		`fail_on = ["drift"`:               InvalidSyntax,
		"subject = \"caf\xe9\"":            InvalidSyntax,
		`fail_on = ["drift", "future"]`:    UnknownSetting,
		"future = { enabled = true }":      UnknownSetting,
	} {
		for _, content := range []string{pinLine + setting, setting + "\n" + pinLine} {
			parsed, err := ParseTracked(content)
			if err != nil || parsed.Log != testLogID || parsed.BudgetLimit(9000) != 9000 {
				t.Errorf("ParseTracked(%q) = %+v, %v; expected the pin and the default budget", content, parsed, err)
			}
			if !slices.ContainsFunc(parsed.Problems, func(p Problem) bool { return p.Kind == expectedKind }) {
				t.Errorf("ParseTracked(%q): problems = %+v, expected kind %d", content, parsed.Problems, expectedKind)
			}
		}
	}
}

func TestEquivalentSpellingsParseAlike(t *testing.T) {
	content := pinLine + "budget = 4000\n"

	for _, variant := range []string{
		strings.ReplaceAll(content, "\n", "\r"),
		strings.ReplaceAll(content, "\n", "\r\n"),
		strings.ReplaceAll(content, " ", "\u00a0"),
		strings.ReplaceAll(content, "4000", `"4000"`),
		strings.ReplaceAll(content, "log", "Log"),
	} {
		parsed, err := ParseTracked(variant)
		if err != nil || parsed.Log != testLogID || parsed.BudgetLimit(9000) != 4000 || len(parsed.Problems) > 0 {
			t.Errorf("ParseTracked(%q) = %+v, %v; expected the pin and budget 4000", variant, parsed, err)
		}
	}
}

func TestUnreadablePinIsAnError(t *testing.T) {
	otherPinLine := strings.Replace(pinLine, "5a", "6b", 1)

	for _, content := range []string{
		"log = 5",
		`log = "5a08"`,
		"log = " + testLogID,
		"x" + strings.Replace(pinLine, "=", ":", 1),
		pinLine + "checkpoint = true",
		pinLine + "checkpoint = " + testLogID,
		pinLine + strings.Replace(otherPinLine, "log", "LOG", 1),
		"<<<<<<< HEAD\n" + pinLine + "=======\n" + otherPinLine + ">>>>>>> theirs\n",
		"[future]\n" + pinLine,
		pinLine + "[future]\ncheckpoint = \"" + testLogID + "\"",
		pinLine + "budget = x\n[future]\ncheckpoint = \"" + testLogID + "\"",
	} {
		if _, err := ParseTracked(content); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("ParseTracked(%q): error = %v, expected %s", content, err, errcode.InvalidArgument)
		}
	}
}

func TestInvalidRemoteDisablesTransport(t *testing.T) {
	for _, setting := range []string{"remote = 1", "remote = upstream", "remote: upstream", "remote_ref = []"} {
		parsed, err := ParseTracked(pinLine + setting)
		if err != nil || !errcode.Is(parsed.CheckRemote(), errcode.InvalidArgument) {
			t.Errorf("%s: parse error = %v, CheckRemote() = %v", setting, err, parsed.CheckRemote())
		}
	}
}

func TestSetInsertsKeyBeforeUnknownTable(t *testing.T) {
	const table = "[future]\ncheckpoint = \"weekly\"\n"

	workTree := t.TempDir()
	path := filepath.Join(workTree, TrackedPath)
	if err := os.Mkdir(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(pinLine+table), 0o644); err != nil {
		t.Fatal(err)
	}

	if err := SetTrackedValue(workTree, "checkpoint", testLogID); err != nil {
		t.Fatal(err)
	}

	expected := pinLine + `checkpoint = "` + testLogID + "\"\n" + table
	if actual, err := os.ReadFile(path); err != nil || string(actual) != expected {
		t.Errorf("content = %q, %v; expected %q", actual, err, expected)
	}
}
