package githook

import (
	"path/filepath"
	"slices"
	"strings"

	"dent8/internal/environ"
	"dent8/internal/proctree"
)

// prePushVariable is set by the pre-push line. It is not a flag, because a tracked hook may run an earlier release.
const prePushVariable = "DENT8_PRE_PUSH"

// FindPublishBlocker returns the reason why this process must not push facts, or "" if it may.
//
// Git gives pre-push no indication of --dry-run, and husky and pre-commit support no hook that runs after a push.
// So this reads the arguments of the nearest `git push` among the ancestor processes. That covers hook managers and
// hooks that call plain `dent8 sync`. It also covers aliases, which git expands in a child process.
// Under dent8's own pre-push line, facts are pushed only if those arguments were read.
func FindPublishBlocker(env environ.Env) string {
	isPrePush := env.Get(prePushVariable) != ""
	if !isPrePush && env.Get("GIT_EXEC_PATH") == "" { // git sets it for every child process
		return ""
	}

	for args := range proctree.AncestorArgs() {
		pushArgs, isPush := cutPushCommand(args)
		switch {
		case isPush && isDryRun(pushArgs):
			return "`git push` is a dry run, so no facts are pushed"
		case isPush:
			return ""
		}
	}

	if isPrePush {
		return "cannot read the arguments of `git push` to exclude --dry-run, so no facts are pushed; run `dent8 sync`"
	}
	return ""
}

// cutPushCommand returns the arguments after the subcommand, if args is the argument vector of `git push`.
func cutPushCommand(args []string) (pushArgs []string, isPush bool) {
	if len(args) == 0 {
		return nil, false
	}
	program := strings.TrimSuffix(strings.ToLower(filepath.Base(args[0])), ".exe")
	if program != "git" {
		return args[1:], program == "git-push"
	}

	valueOptions := []string{
		"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source", "--super-prefix",
		"--shallow-file",
	}
	for index := 1; index < len(args); index++ {
		switch {
		case slices.Contains(valueOptions, args[index]):
			index++
		case !strings.HasPrefix(args[index], "-"):
			return args[index+1:], args[index] == "push"
		}
	}
	return nil, false
}

// isDryRun reports whether the arguments of `git push` select a dry run. Git has already accepted them, so each
// abbreviation of a long option is unambiguous.
func isDryRun(pushArgs []string) bool {
	valueOptions := []string{"--repo", "--receive-pack", "--exec", "--push-option", "--recurse-submodules"}

	dryRun := false
	for index := 0; index < len(pushArgs); index++ {
		arg := pushArgs[index]
		isAbbreviationOf := func(option string) bool { return strings.HasPrefix(option, arg) }

		switch {
		case arg == "--" || arg == "--end-of-options":
			return dryRun
		case arg == "-" || !strings.HasPrefix(arg, "-"): // a remote or a refspec
		case !strings.HasPrefix(arg, "--"):
			flags, value, hasPushOption := strings.Cut(arg, "o")
			dryRun = dryRun || strings.Contains(flags, "n")
			if hasPushOption && value == "" {
				index++
			}
		case isAbbreviationOf("--dry-run"):
			dryRun = true
		case isAbbreviationOf("--no-dry-run"):
			dryRun = false
		case slices.ContainsFunc(valueOptions, isAbbreviationOf):
			index++
		}
	}
	return dryRun
}
