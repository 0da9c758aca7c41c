package config

import (
	"os"
	"strings"
	"testing"

	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func TestReplaceSettingPreservesOtherText(t *testing.T) {
	for _, test := range []struct{ content, value, expected string }{
		{content: "remote = 'a' # comment\n", value: "b", expected: "remote = \"b\" # comment\n"},
		{content: "remote = 'a' # comment\nbudget = 0\n", value: "", expected: "budget = 0\n"},
		{content: "# comment\r\nbudget = 0", value: "b", expected: "# comment\r\nbudget = 0\r\nremote = \"b\"\r\n"},
		{content: "[future]\nremote = 'a'\n", value: "", expected: "[future]\nremote = 'a'\n"},
	} {
		if actual := replaceSetting(test.content, "remote", test.value); actual != test.expected {
			t.Errorf("replaceSetting(%q, %q) = %q, expected %q", test.content, test.value, actual, test.expected)
		}
	}
}

func TestLoadTrackedRejectsLinkedDirectory(t *testing.T) {
	directory := testrepo.New(t)
	directory.Write("target/config.toml", pinLine)
	testrepo.RequireNoError(t, os.Symlink("target", directory.Join(Dir)))

	if _, _, err := LoadTracked(directory.Path); !errcode.Is(err, errcode.InvalidArgument) {
		t.Errorf("error = %v, expected %s", err, errcode.InvalidArgument)
	}
}

func TestParseTrackedEnforcesLimits(t *testing.T) {
	for _, content := range []string{strings.Repeat("#", maxTrackedBytes+1), strings.Repeat("a.", maxDotsAndBraces+1)} {
		if _, err := ParseTracked(content); !errcode.Is(err, errcode.LimitExceeded) {
			t.Errorf("%d bytes: error = %v, expected %s", len(content), err, errcode.LimitExceeded)
		}
	}
}
