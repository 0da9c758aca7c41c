package main

import (
	"slices"
	"strings"
	"testing"
)

func TestParseCommandLine(t *testing.T) {
	// Arguments are separated by "|".
	for input, expected := range map[string]string{
		"assert|s|p|v|--evidence|--version":  "assert|--evidence=--version|--|s|p|v",
		"assert|s|p|--json|-5":               "assert|--json=true|--|s|p|-5",
		"assert|s|p|--force is banned|-alow": "assert|--authority=low|--|s|p|--force is banned",
		"assert|s|p|-.5|--evidence|-5":       "assert|--evidence=-5|--|s|p|-.5",
		"assert|s|p|--|--help":               "assert|--|s|p|--help",
		"assert|s|p|-|--evidence|--|-o=json": "assert|--evidence=--|--output=json|--|s|p|-",
		"--as|hook|--json|assert|s|p|1":      "assert|--as=hook|--json=true|--|s|p|1",
		"--agent|codex|hook|-C/tmp|start":    "hook|start|--agent=codex|--directory=/tmp|--",
		"facts|--match|list":                 "facts|--match=list|--",
		"derive|--basis|b|q|s|p|-1":          "derive|--basis=b|--basis-predicate=q|--|s|p|-1",
		"derive|--basis=dent8://k/b/q|s|p|v": "derive|--basis=dent8://k/b/q|--|s|p|v",
		"init|-yh":                           "init|--yes=true|--help=true|--",
		"help|assert":                        "help|assert",
	} {
		line := new(app).parseCommandLine(strings.Split(input, "|"))
		actual := line.canonicalArgs()
		if !slices.Equal(actual, strings.Split(expected, "|")) || line.flagErrors != nil {
			t.Errorf("%s: got %q and errors %v, expected %s", input, actual, line.flagErrors, expected)
		}
	}
}

func TestParseCommandLineBuildsOnlySelectedCommand(t *testing.T) {
	line := new(app).parseCommandLine([]string{"-o", "json", "-C", "sync", "facts", "list"})
	commands := line.command.Root().Commands()
	if len(commands) != 1 || commands[0].Name() != "facts" {
		t.Errorf("built %d top-level commands, expected only facts", len(commands))
	}
}

func TestAdaptAdviceKeepsEmbeddedProposal(t *testing.T) {
	a := &app{directory: "my app"}
	const proposal = `'{"value":"fix: git push && dent8 sync"}'`
	expected := "run `dent8 -C 'my app' sync`, or: printf " + proposal + " | dent8 -C 'my app' capture"

	actual := a.adaptAdvice("run `dent8 sync`, or: printf " + proposal + " | dent8 capture")
	if actual != expected || a.adaptCommands(actual) != expected {
		t.Errorf("got %q, then %q, expected %q", actual, a.adaptCommands(actual), expected)
	}
}
