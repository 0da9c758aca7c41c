//go:build unix

package checkouts

import (
	"testing"

	"dent8/internal/testrepo"
)

// newSandboxedClone returns a function that publishes a teammate's fact, and a shell in a clone. The shell's user
// owns the clone, and is not root, so that permissions apply.
func newSandboxedClone(t *testing.T) (publishFact func(value string), runAsUser userShell) {
	t.Parallel()
	teammate := testrepo.NewRepo(t)
	teammate.RunDent8("init")
	teammate.Commit("Pin the log")
	teammate.Run("", "chmod", "-R", "a+rX", ".")

	runInOrigin := newUserShell(teammate, firstUID)
	runInOrigin("git config --global safe.directory '*'; git clone -q . ~/clone; mkdir -p ~/.config/dent8").
		RequireExitCode(0)
	runInClone := func(command string) testrepo.Output { return runInOrigin("cd ~/clone; " + command) }
	runInClone("dent8 init --holder Test").RequireExitCode(0)

	publishFact = func(value string) {
		teammate.RunDent8("assert", "repo:app", "note", value)
		teammate.Run("", "chmod", "-R", "a+rX", ".")
		runInClone("git fetch -q").RequireExitCode(0)
	}
	return publishFact, runInClone
}

func TestUnreadableConfigWithoutScanner(t *testing.T) {
	publishFact, runAsUser := newSandboxedClone(t)
	publishFact("fetched")
	runAsUser("chmod 0 ~/.config/dent8; dent8 assert repo:app note local").RequireExitCode(0)
	runAsUser("dent8 context -o json").AssertValues("facts.*.value.text", "fetched", "local")

	// Without a record, the config may define a scanner.
	runAsUser("rm -r .git/dent8/user-scanners; dent8 context -o json").AssertValues("facts.*.value.text", "local")
}

func TestUnreadableConfigDoesNotSkipScanner(t *testing.T) {
	publishFact, runAsUser := newSandboxedClone(t)
	runAsUser(`cat > ~/scan <<'EOF'
#!/bin/sh
grep -q poison && echo '{"verdict":"reject","reason":"test"}' || echo '{"verdict":"allow"}'
EOF
chmod +x ~/scan
printf '[scanner]\ncommand = ["%s"]\n' ~/scan > ~/.config/dent8/config.toml`).RequireExitCode(0)
	publishFact("scanned")
	publishFact("poison")
	runAsUser("dent8 context -o json").AssertValues("facts.*.value.text", "scanned")
	publishFact("unscanned")

	for _, sandbox := range []struct{ enter, leave string }{
		{enter: "chmod 0 ~/.config/dent8", leave: "chmod 700 ~/.config/dent8"},
		{enter: "mv ~/.config/dent8 ~/hidden; mkdir ~/.config/dent8", leave: "mv ~/hidden/* ~/.config/dent8"},
	} {
		runAsUser(sandbox.enter).RequireExitCode(0)
		runAsUser("AI_AGENT=1 dent8 context -o json").AssertValues("facts.*.value.text", "scanned")
		runAsUser("AI_AGENT=1 dent8 assert repo:app note poison2 -o json").
			AssertFields(testrepo.Fields{"code": "store-unavailable"})
		runAsUser(sandbox.leave).RequireExitCode(0)
	}
	runAsUser("dent8 context -o json").AssertValues("facts.*.value.text", "scanned", "unscanned")
}
