package gitstore

import (
	"cmp"
	"os/exec"

	"dent8/internal/environ"
)

// DisablePrompts sets the variables that prevent cmd, which comes from [Repo.Command], from prompting for credentials.
// It keeps GIT_ASKPASS and SSH_ASKPASS_REQUIRE if they are set, because CI servers and editors supply tokens through
// them. To prevent ssh from prompting as well, run cmd without a controlling terminal, as package proctree does.
func DisablePrompts(cmd *exec.Cmd) {
	env := environ.Env(cmd.Env)
	cmd.Env = append(cmd.Env,
		"GIT_TERMINAL_PROMPT=0",
		"GCM_INTERACTIVE=never",
		"GIT_ASKPASS="+env.Get("GIT_ASKPASS"), // an empty value overrides core.askPass and SSH_ASKPASS
		"SSH_ASKPASS_REQUIRE="+cmp.Or(env.Get("SSH_ASKPASS_REQUIRE"), "never"),
	)
}

// disableLazyFetch prevents cmd from fetching the objects that a partial clone is missing.
func disableLazyFetch(cmd *exec.Cmd) {
	// GIT_ALLOW_PROTOCOL covers versions of git that do not support GIT_NO_LAZY_FETCH.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
}
