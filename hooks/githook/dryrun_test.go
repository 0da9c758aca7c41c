package githook

import (
	"strings"
	"testing"
)

func TestDryRunDetection(t *testing.T) {
	for commandLine, expected := range map[string]bool{
		"git push":                               false,
		"git push --dry-run":                     true,
		"git push origin main -n":                true,
		"git push -fnu origin main":              true,
		"git push --dr":                          true,
		"git push -n --no-dry":                   false,
		"git push --no-dry-run -n":               true,
		"git push -on":                           false,
		"git push -o -n":                         false,
		"git push -no --no-dry-run":              true,
		"git push -n --push-opt --no-dry-run":    true,
		"git push --push-option=x -n":            true,
		"git push origin -- -n":                  false,
		"git push --delete origin next":          false,
		"/usr/bin/git -C push -c a.b=c push -n":  true,
		"/usr/lib/git-core/git-push --dry-run":   true,
		"git.exe --no-pager --git-dir=x push -n": true,
	} {
		pushArgs, isPush := cutPushCommand(strings.Fields(commandLine))
		if actual := isDryRun(pushArgs); !isPush || actual != expected {
			t.Errorf("%s: isPush = %t, isDryRun = %t, expected true and %t", commandLine, isPush, actual, expected)
		}
	}

	for _, commandLine := range []string{"", "git", "git stash push -n", "git -C push status", "docker push"} {
		if _, isPush := cutPushCommand(strings.Fields(commandLine)); isPush {
			t.Errorf("%q was classified as git push", commandLine)
		}
	}
}
