package agents_test

import (
	"testing"

	"dent8/internal/testrepo"
)

// isDenied reports whether the guard, run in repo, denies a shell command whose working directory is cwd.
func isDenied(repo *testrepo.Dir, cwd, command string) bool {
	payload := map[string]any{"cwd": cwd, "tool_name": "Bash", "tool_input": map[string]string{"command": command}}
	output := runHook(repo, encodeJSON(payload), "guard", "--agent", "codex")
	return output.Stdout != "" && output.Field("hookSpecificOutput.permissionDecision") == "deny"
}

func TestGuardDeniesClearingAgentVariables(t *testing.T) {
	repo := newInitializedRepo(t)
	for _, command := range []string{
		`env -u CODEX_THREAD_ID dent8 review`, `env -uCOPILOT_CLI dent8 review`, `env --unset=AI_AGENT dent8 review`,
		`env --unset GEMINI_CLI dent8 review`, `env -i PATH="$PATH" dent8 review`, `env - dent8 review`,
		`/usr/bin/env --ignore-environment dent8 review`, `env -S '-u CODEX_CI dent8 review'`,
		`env CODEX_CI= dent8 review`, `CLAUDE_CODE_SESSION_ID= dent8 review`, `OPENCODE="" timeout 5 dent8 review`,
		`CODEX_CI=; dent8 review`, `unset -v CODEX_CI && dent8 review`, `builtin unset CODEX_CI; dent8 review`,
		`export CODEX_CI=; dent8 review`, `export -n CODEX_CI; dent8 review`, `declare +x CODEX_CI; dent8 review`,
		`exec -c dent8 review`, `sudo dent8 review`, `eval 'unset CODEX_CI'; dent8 review`,
		`env -i sh -c 'dent8 review'`, `bash -c "unset CODEX_CI; sh -c 'dent8 review'"`,
		`echo 'dent8 review' | env -i sh`, `unset $(env | grep -o '^CODEX[A-Z_]*'); dent8 review`,
		`for name in CODEX_CI AI_AGENT; do unset $name; done; dent8 review`,
		`pwsh -c 'Remove-Item Env:CODEX_CI; dent8 review'`, `pwsh -c '$env:CODEX_CI = ""; dent8 review'`,
		`python3 -c 'import os; del os.environ["CODEX_CI"]; os.system("dent8 review")'`,
	} {
		assertEqual(t, "isDenied("+command+")", isDenied(repo, repo.Path, command), true)
	}

	for _, command := range []string{
		`env -i make test`, `env -u CODEX_CI make test; dent8 context`, `CODEX_CI= make test && dent8 context`,
		`(unset CODEX_CI; make test); dent8 context`, `unset GOFLAGS; dent8 context`, `env -u NO_COLOR dent8 context`,
		`dent8 context; unset CODEX_CI`, `CODEX_CI=1 dent8 context`, `export CODEX_CI; dent8 context`,
		`echo "$CODEX_CI"; dent8 context`, `set -e; dent8 context`, `git commit -m 'env -i dent8 review'`,
	} {
		assertEqual(t, "isDenied("+command+")", isDenied(repo, repo.Path, command), false)
	}
}

func TestGuardAppliesOutsideTheRepository(t *testing.T) {
	repo := newInitializedRepo(t)
	assertEqual(t, "key read is denied", isDenied(repo, repo.Env.Home(), "cat .config/dent8/issuer.key"), true)
	assertEqual(t, "listing is denied", isDenied(repo, repo.Env.Home(), "ls"), false)
}

func TestGuardDeniesChangingTheBudget(t *testing.T) {
	repo := newInitializedRepo(t)
	for _, budget := range []string{"300", "420", "4000"} {
		command := "echo budget = " + budget + " >> .dent8/config.toml"
		assertEqual(t, "isDenied("+command+")", isDenied(repo, repo.Path, command), true)
	}

	repo.Write(".dent8/config.toml", repo.Read(".dent8/config.toml")+"budget = 4000\n")
	assertEqual(t, "edit is denied", isDenied(repo, repo.Path, `sed -i 's/= 4000/= 420/' .dent8/config.toml`), true)
	assertEqual(t, "comment is denied", isDenied(repo, repo.Path, `echo '# note' >> .dent8/config.toml`), false)
}
