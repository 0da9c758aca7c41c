package guard

import "strings"

// checkGit checks the arguments and the standard input of a git command.
func (in *inspector) checkGit(args []string, stdin string) DenialReason {
	child := in.newChild()
	for len(args) > 1 && isFlag(args[0]) {
		if args[0] == "-C" {
			child.directory = child.resolvePath(args[1])
		}
		if isOneOf(args[0], "-C", "-c", "--git-dir", "--work-tree") {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return Allowed
	}

	subcommand := args[0]
	args = omitTextFlags(args[1:])
	if updatesLogRef(subcommand, args, stdin) {
		return deniedRefUpdate
	}

	switch subcommand {
	case "grep":
		return checkEach(listInputFiles(args), child.checkOperand)
	case "rm", "mv":
		return child.checkFileWriter(subcommand, args, stdin)
	case "log", "status", "check-ignore", "ls-files": // these do not read the files that they name
		return Allowed
	}
	return checkEach(args, child.checkOperand)
}

// updatesLogRef reports whether a git subcommand updates one of dent8's refs, locally or on a remote.
func updatesLogRef(subcommand string, args []string, stdin string) bool {
	targetsLogRef := strings.HasPrefix(getArgument(listOperands(args), 0), "refs/dent8")
	commandLine := strings.Join(args, " ")

	switch subcommand {
	case "update-ref":
		return targetsLogRef || strings.Contains(stdin, " refs/dent8")
	case "symbolic-ref":
		return targetsLogRef && len(args) > 1
	case "push":
		return containsAnySubstring(commandLine, "refs/dent8/", "dent8/facts")
	case "fetch", "pull", "config":
		return strings.Contains(commandLine, ":refs/dent8/")
	}
	return false
}
