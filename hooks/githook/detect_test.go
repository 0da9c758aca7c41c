package githook

import (
	"strings"
	"testing"
)

func TestScriptCallDetection(t *testing.T) {
	preCommit := listHooks()[0]

	for script, expected := range map[string]bool{
		preCommit.command:                                  true,
		"dent8 check --staged || exit":                     true,
		"exec /usr/local/bin/dent8 check --staged":         true,
		"command -v dent8 && dent8 check --staged":         true,
		"dent8 checkpoint":                                 false,
		"dent8 check --base main":                          false,
		"dent8 check --staged --help":                      false,
		"not-dent8 check --staged":                         false,
		"echo 'run dent8 check --staged'":                  false,
		"echo id: dent8":                                   false,
		"cat <<END\ndent8 check --staged\nEND":             false,
		"unused() { dent8 check --staged; }":               false,
		"exit 0\ndent8 check --staged":                     false,
		"if test -n \"$CI\"; then dent8 check --staged;fi": false,
		"# " + preCommit.command + lineTag:                 false,
		"#!/usr/bin/python3\nprint('dent8 check')":         false,
	} {
		if actual := isCalledByScript(strings.Split(script, "\n"), preCommit); actual != expected {
			t.Errorf("isCalledByScript(%q) = %t, expected %t", script, actual, expected)
		}
	}
}

func TestManagerCallDetection(t *testing.T) {
	preCommit := listHooks()[0]
	prePush := listHooks()[1]

	for content, expected := range map[string]bool{
		"pre-push:\n  jobs:\n  - run: dent8 sync":                true,
		"post-merge:\n  jobs:\n  - run: dent8 sync":              false,
		"pre-push:\n  jobs:\n  - name: dent8 sync\n    run: ls":  false,
		"pre-push:\n  jobs:\n  - run: echo remember dent8 sync ": false,
	} {
		if actual := isCalledByLefthook(strings.Split(content, "\n"), prePush); actual != expected {
			t.Errorf("isCalledByLefthook(%q) = %t, expected %t", content, actual, expected)
		}
	}

	for line, expected := range map[string]bool{
		"  - id: dent8 # builds it": true,
		"  - id: 'dent8-system'":    true,
		"  - id: dent8-checkpoint":  false,
		"  # - id: dent8":           false,
	} {
		if actual := isCalledByPreCommit([]string{line}, preCommit); actual != expected {
			t.Errorf("isCalledByPreCommit(%q) = %t, expected %t", line, actual, expected)
		}
	}
}
