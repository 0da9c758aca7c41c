package gitstore

import (
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestParseConfigMatchesGit(t *testing.T) {
	dir := testrepo.New(t)
	for _, text := range []string{
		"[core]\nbare\n[Core] WorkTree = a b  ; c\n",
		"\ufeff[core]\r\n\tx = \" a#b \" c\\\r\n d \r\ny=\r\n",
		"[core]x=\"\\t\\\\\\\"\"\n# [other]\n;z=1\ny = 'a' \"\"",
		"[core]\nx = a\\",
		"[core]\nx = \"open\n",
		"[core\n",
		"[core]\nx y\n",
		"[core]\nx = \\q\n",
		"[core]\n= 1\n",
	} {
		var actual strings.Builder
		ok := parseConfig(text, func(key, value string) { actual.WriteString(key + "=" + value + "\n") })

		gitOutput, err := dir.Command("git", "config", "--list", "--file", dir.Write("config", text)).Output()
		expected := strings.Replace(string(gitOutput), "bare\n", "bare=true\n", 1)
		if ok != (err == nil) || (ok && actual.String() != expected) {
			t.Errorf("parseConfig(%q) = %q, %v; git returns %q, %v", text, &actual, ok, expected, err)
		}
	}
}

func TestConfigValues(t *testing.T) {
	dir := testrepo.NewRepo(t)
	dir.Git("config", "--global", "core.excludesFile", "~/global")
	dir.Git("config", "includeIf.onbranch:other.path", dir.Write("more", "[core]\nEXCLUDESFILE = \"a b\" # c\n"))

	values, complete := openFixture(dir).repo.ConfigValues("core.excludesFile")
	slices.Sort(values)
	requireEqual(t, values, []string{"a b", "~/global"})
	requireEqual(t, complete, true)

	withInclude := dir.With("GIT_CONFIG_PARAMETERS='include.path'='/elsewhere'")
	_, complete = openFixture(withInclude).repo.ConfigValues("core.excludesFile")
	requireEqual(t, complete, false)
}
