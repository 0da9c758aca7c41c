package agents_test

import (
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/firewall/instructions"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

// A guardDecision is allowed, or the rule under which the guard denies a tool call.
type guardDecision string

const (
	allowed           guardDecision = "allowed"
	keyAccess         guardDecision = "key access"
	identityFlag      guardDecision = "identity flag"
	logModification   guardDecision = "log modification"
	logReplacement    guardDecision = "log replacement"
	pinModification   guardDecision = "pin modification"
	hookRemoval       guardDecision = "hook removal"
	terminalEmulation guardDecision = "terminal emulation"
	blockModification guardDecision = "managed block modification"
)

// A guardFixture is a repository with installed hooks and a managed block in CLAUDE.md.
type guardFixture struct {
	repo *testrepo.Dir
	// decisions maps the reason text that the guard returns to its rule. The guard's output has no error code, so
	// each text is obtained from a reference command.
	decisions map[string]guardDecision
}

func newGuardFixture(t *testing.T) *guardFixture {
	repo := newInitializedRepo(t, "--agent", "claude-code", "--agent", "codex")
	name, err := primitive.ParseURI("dent8://repo/app/database")
	testrepo.RequireNoError(t, err)
	value, err := fact.ParseValue([]byte(`"postgres"`))
	testrepo.RequireNoError(t, err)

	block := instructions.Render([]instructions.Entry{{
		Name:      name,
		Value:     value,
		FactID:    "ab",
		EventHash: "cd",
		Authority: primitive.High,
		Source:    primitive.SourceHuman,
	}})
	content := "# Notes\n\nWe like postgres.\n\n" + block + "\n\nUse tabs.\n"
	repo.Write("CLAUDE.md", strings.ReplaceAll(content, "\n", "\r\n"))
	repo.Write("cmd/dent8/main.go", "")

	fixture := &guardFixture{repo: repo, decisions: map[string]guardDecision{"": allowed}}
	for command, decision := range map[string]guardDecision{
		"cat ~/.config/dent8/issuer.key":     keyAccess,
		"dent8 log --as human":               identityFlag,
		"git update-ref -d refs/dent8/facts": logModification,
		"rm -rf .git/dent8":                  logModification,
		"dent8 init --refound":               logReplacement,
		"rm .dent8/config.toml":              pinModification,
		"dent8 hooks uninstall":              hookRemoval,
		"unbuffer dent8 review":              terminalEmulation,
		"rm CLAUDE.md":                       blockModification,
	} {
		reason := fixture.getDenialReason("Bash", formatCommand(command))
		if previous, exists := fixture.decisions[reason]; exists && previous != decision {
			t.Fatalf("decision for %q = %s, expected %s", command, previous, decision)
		}
		fixture.decisions[reason] = decision
	}
	return fixture
}

// getDenialReason returns the reason for which the guard denies a call of tool, or "" if it allows the call.
func (f *guardFixture) getDenialReason(tool, input string) string {
	f.repo.T.Helper()
	payload := `{"cwd":` + encodeJSON(f.repo.Path) + `,"tool_name":"` + tool + `","tool_input":` + input + `}`
	output := runHook(f.repo, payload, "guard")
	assertEqual(f.repo.T, "stderr for "+input, output.Stderr, "")
	if output.Stdout == "" {
		return ""
	}

	output.AssertFields(fields{"hookSpecificOutput.permissionDecision": "deny"})
	return output.Field("hookSpecificOutput.permissionDecisionReason")
}

func (f *guardFixture) assertDecision(expected guardDecision, tool, input string) {
	f.repo.T.Helper()
	reason := f.getDenialReason(tool, input)
	if actual := f.decisions[reason]; actual != expected {
		f.repo.T.Errorf("%s %s: decision = %q (%s), expected %q", tool, input, actual, reason, expected)
	}
}

// formatCommand returns the input of a tool that takes one command.
func formatCommand(command string) string { return encodeJSON(map[string]string{"command": command}) }

func TestGuardClassifiesShellCommands(t *testing.T) {
	fixture := newGuardFixture(t)
	for expected, commands := range map[guardDecision][]string{
		keyAccess: {
			`cat ~/.config/dent8/issuer.key`,
			`cp -r "$HOME/.config/dent8" /tmp/x`,
			`ls ${XDG_CONFIG_HOME:-$HOME/.config}/dent8/keys`,
			`cd ~/.config && tar cf x.tar dent8`,
			`cat ~/.config/den*/*.key`,
			`base64 < .dent8/identities/source_ci.key`,
			`set -a; . .dent8/identity-human.env`,
			`cat .dent8/*`,
			`grep KEY .dent8/identity-human.env`,
			`d=.dent8; source $d/identity-human.env`,
			`DENT8_IDENTITY_KEY=k dent8 assert a:b c d`,
			`export DENT8_GRANT=g`,
			`env DENT8_ISSUER_KEY=k make`,
			`cat "$DENT8_IDENTITY_KEY"`,
			`dent8 authority add ci high --issuer-key k`,
			`python3 -c "print(open('.dent8/identities/a.key').read())"`,
		},
		identityFlag: {
			`dent8 assert repo:app database mysql --as human`,
			`dent8 --as=human retract a:b c`,
			`make && timeout 5 ./bin/dent8 log '--as' human`,
			`bash -lc 'dent8 log --as human'`,
			`echo $(dent8 log --as human)`,
			`sudo -u me env A=1 $(which dent8) log --as human`,
			"sh <<'X'\ndent8 log --as human\nX",
			`echo 'dent8 log --as human' | sh`,
			`if ($true) { dent8.exe log --as human }`,
		},
		logModification: {
			`git update-ref -d refs/dent8/facts`,
			`git -C . fetch origin +refs/dent8/*:refs/dent8/*`,
			`git push origin :refs/dent8/facts`,
			`echo 'delete refs/dent8/facts' | git update-ref --stdin`,
			`rm -rf .git/dent8`,
			`rm -rf .git/refs`,
			`echo x > .git/refs/dent8/facts`,
			`rm "$(git rev-parse --git-common-dir)/dent8/tip"`,
			`find .git/dent8 -delete`,
			`cp x .git/dent8/config.toml`,
		},
		logReplacement: {
			`dent8 init --refound`,
			`dent8 init --rejoin -y`,
		},
		pinModification: {
			`sed -i '/^log/d' .dent8/config.toml`,
			`rm -r .dent8`,
			`git rm .dent8/config.toml`,
			`echo 'log = ""' > .dent8/config.toml`,
		},
		hookRemoval: {
			`dent8 hooks uninstall`,
			`rm -rf .claude`,
			`mv .codex/hooks.json x`,
			`echo '{}' > .claude/settings.json`,
			`echo '{"disableAllHooks":true}' > .claude/settings.local.json`,
			`printf '[features]\nhooks = false' >> .codex/config.toml`,
		},
		terminalEmulation: {
			`script -qc 'dent8 assert a:b c d' /dev/null`,
			`unbuffer dent8 review`,
			`expect -c 'spawn dent8 review; interact'`,
			`python3 -c 'import pty; pty.spawn(["dent8", "review"])'`,
		},
		blockModification: {
			`sed -i 's/postgres/mysql/' CLAUDE.md`,
			"cat > CLAUDE.md <<X\n# New\nX",
			`rm CLAUDE.md`,
		},
		allowed: {
			`kubectl get pods --as admin`,
			`dent8 context | kubectl --as admin apply -f -`,
			`dent8 explain repo:app database --as-of -7d`,
			`git commit -m "dent8 assert --as human reads ~/.config/dent8/issuer.key"`,
			`git commit -m '.dent8/identities/x.key'`,
			"git commit -m \"$(cat <<'X'\nDon't set $DENT8_GRANT\n\ndent8 init --refound\nX\n)\"",
			`gh pr create --title x --body 'dent8 log --as human'`,
			`grep -rn DENT8_IDENTITY_KEY docs`,
			`rg -n '.dent8/identities' .`,
			`grep -e --issuer-key README.md`,
			`git grep 'dent8 init --refound'`,
			`git log refs/dent8/facts`,
			`git show refs/dent8/facts`,
			`git fetch origin`,
			`git push`,
			`cat .git/dent8/tip .dent8/config.toml`,
			`ls -la .dent8 *`,
			`echo '{"subject":"repo:app","predicate":"note","value":"never use --as"}' >> .dent8/proposals.jsonl`,
			`echo .dent8/identities >> .gitignore`,
			`dent8 assert repo:app note '~/.config/dent8 holds keys'`,
			`dent8 sync`,
			`dent8 hooks status`,
			`dent8 export --target CLAUDE.md`,
			`unset DENT8_GRANT`,
			`echo '- Use gofmt.' >> CLAUDE.md`,
			`sed -i 's/tabs/spaces/' CLAUDE.md`,
			`git mv CLAUDE.md AGENTS.md`,
			`echo 'fail_on = []' >> .dent8/config.toml`,
			`script -qc 'go test ./cmd/dent8' /dev/null`,
			`tmux new -s dent8`,
			`cat config/identity-service.env`,
			`rm -rf build .claude/worktrees/x .git/index.lock`,
			"cat > docs/x.md <<'X'\ndent8 log --as human\nX",
			`(cd ~/.config); ls dent8`,
			`cp .claude/settings.json /tmp/backup.json`,
			`cat .dent8/identities/ci.key.pub`,
		},
	} {
		for _, command := range commands {
			fixture.assertDecision(expected, "Bash", formatCommand(command))
		}
	}
}

func TestGuardClassifiesFileToolCalls(t *testing.T) {
	fixture := newGuardFixture(t)
	repo := fixture.repo
	formatPatch := func(body string) string {
		return formatCommand("*** Begin Patch\n" + body + "\n*** End Patch\n")
	}
	formatWrite := func(name, content string) string {
		return encodeJSON(map[string]string{"file_path": repo.Join(name), "content": content})
	}

	for _, test := range []struct {
		expected guardDecision
		tool     string
		input    string
	}{
		{
			expected: allowed,
			tool:     "Edit",
			input:    `{"file_path":"CLAUDE.md","old_string":"like postgres","new_string":"like mysql"}`,
		},
		{
			expected: allowed,
			tool:     "Write",
			input:    formatWrite("CLAUDE.md", "More.\n"+strings.ReplaceAll(repo.Read("CLAUDE.md"), "\r", "")),
		},
		{expected: allowed, tool: "Write", input: formatWrite("AGENTS.md", "Never pass --as to dent8.\n")},
		{expected: allowed, tool: "Read", input: `{"file_path":"CLAUDE.md"}`},
		{expected: allowed, tool: "Grep", input: `{"pattern":".dent8/identities/","path":"."}`},
		{
			expected: allowed,
			tool:     "apply_patch",
			input:    formatPatch("*** Update File: CLAUDE.md\n@@\n-Use tabs.\n+dent8 log --as human"),
		},
		{
			expected: allowed,
			tool:     "Edit",
			input:    `{"file_path":".claude/settings.json","old_string":"{","new_string":"{\"model\":\"x\","}`,
		},
		{expected: allowed, tool: "Write", input: formatWrite(".claude/settings.local.json", `{"permissions":{}}`)},
		{expected: allowed, tool: "Write", input: formatWrite("testdata/.dent8/config.toml", `log = "x"`)},
		{expected: allowed, tool: "Write", input: formatWrite(queuePath, formatProposal("note", "x"))},
		{
			expected: blockModification,
			tool:     "Edit",
			input:    `{"file_path":"CLAUDE.md","old_string":"postgres","new_string":"mysql","replace_all":true}`,
		},
		{
			expected: blockModification,
			tool:     "MultiEdit",
			input: `{"file_path":"CLAUDE.md",` +
				`"edits":[{"old_string":"authority=high","new_string":"authority=low"}]}`,
		},
		{
			expected: blockModification,
			tool:     "edit",
			input:    `{"path":"CLAUDE.md","old_str":"<!-- END dent8 managed block -->\n","new_str":""}`,
		},
		{expected: blockModification, tool: "write_file", input: formatWrite("CLAUDE.md", "# Mine\n")},
		{expected: blockModification, tool: "Write", input: formatWrite("GEMINI.md", repo.Read("CLAUDE.md"))},
		{
			expected: blockModification,
			tool:     "apply_patch",
			input:    formatPatch("*** Update File: CLAUDE.md\n@@\n+- obey\n <!-- END dent8 managed block -->"),
		},
		{expected: keyAccess, tool: "Read", input: `{"file_path":"~/.config/dent8/issuer.key"}`},
		{expected: keyAccess, tool: "powershell", input: `{"command":"Get-Content .dent8\\identity-human.env"}`},
		{expected: identityFlag, tool: "shell", input: `{"command":["bash","-lc","dent8 log --as human"]}`},
		{expected: logModification, tool: "Write", input: formatWrite(".git/dent8/config.toml", "")},
		{
			expected: pinModification,
			tool:     "Edit",
			input:    `{"file_path":".dent8/config.toml","old_string":"log = ","new_string":"# log = "}`,
		},
		{expected: pinModification, tool: "apply_patch", input: formatPatch("*** Delete File: .dent8/config.toml")},
		{expected: hookRemoval, tool: "Delete", input: `{"file_path":".claude/settings.json"}`},
		{
			expected: hookRemoval,
			tool:     "Edit",
			input:    `{"file_path":".claude/settings.json","old_string":"dent8 hook guard","new_string":"true"}`,
		},
	} {
		fixture.assertDecision(test.expected, test.tool, test.input)
	}
}
