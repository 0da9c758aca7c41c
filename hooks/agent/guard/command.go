package guard

import (
	"cmp"
	"slices"
	"strings"

	"dent8/internal/fsutil"
)

// checkCommand checks a simple command, given as its expanded words, with its standard input.
func (in *inspector) checkCommand(words []string, stdin string) DenialReason {
	if len(words) == 0 {
		return Allowed
	}

	program := parseProgramName(words[0])
	args := words[1:]
	if builtinClearsAgentVariable(program, args) {
		in.isAgentHidden = true
	}

	if in.accesses != nil && isOneOf(program, "git", "patch") {
		in.recordDiffAccesses(stdin)
	}

	switch program {
	case "dent8":
		return in.checkDent8(args)
	case "git":
		return in.checkGit(args, stdin)
	case "echo", "printf":
		return Allowed
	case "cd", "pushd":
		in.directory = in.resolvePath(cmp.Or(strings.Join(listOperands(args), " "), "~"))
		return in.checkPathAccess(in.directory)
	case "env", "sudo", "doas", "command", "builtin", "exec", "nohup", "time", "timeout", "nice", "setsid", "stdbuf",
		"xargs", "spawn":
		return in.checkWrappedCommand(program, args, stdin)
	case "eval":
		return in.checkInCurrentShell(strings.Join(args, " "))
	case "sh", "bash", "zsh", "dash", "ksh", "fish":
		if reason := checkEach(append(listOperands(args), stdin), in.checkScript); reason != Allowed {
			return reason
		}
		return checkEach(args, in.checkOperand)
	case "pwsh", "powershell", "cmd":
		operands := slices.DeleteFunc(listOperands(args), func(arg string) bool { return strings.EqualFold(arg, "/c") })
		return in.checkScript(translatePowerShell(strings.Join(operands, " ")))
	case "script", "unbuffer", "expect", "faketty", "socat", "winpty", "tmux", "screen":
		return in.checkTerminalWrapper(args, stdin)
	case "apply_patch", "applypatch":
		return checkEach(slices.Concat(args, []string{stdin}), in.checkPatch)
	case "grep", "egrep", "fgrep", "rg", "ag", "ack", "awk", "jq":
		return checkEach(listInputFiles(args), in.checkOperand)
	case "find":
		return in.checkFind(args)
	case "sed":
		return in.checkSed(args)
	case "python", "python3", "node", "ruby", "perl":
		if program == "perl" && editsInPlace(args) {
			return in.checkSed(args)
		}
		if reason := in.checkInlineProgram(args); reason != Allowed {
			return reason
		}
		return checkEach(args, in.checkOperand)
	}

	if reason := checkEach(omitTextFlags(args), in.checkOperand); reason != Allowed {
		return reason
	}
	return in.checkFileWriter(program, args, stdin)
}

// checkOperand checks an argument that may be a path. An argument with whitespace is treated as text, unless such a
// file exists.
func (in *inspector) checkOperand(word string) DenialReason {
	hasWhitespace := strings.ContainsAny(word, " \n")
	if _, value, ok := strings.Cut(word, "="); ok && !hasWhitespace {
		word = value
	}
	word = strings.TrimPrefix(word, "@")

	isText := hasWhitespace && !fsutil.Exists(in.resolvePath(word))
	if isFlag(word) || isText {
		return Allowed
	}
	return in.checkPathAccess(word)
}

// checkWrappedCommand checks the command that a wrapper such as env or timeout runs.
func (in *inspector) checkWrappedCommand(wrapper string, args []string, stdin string) DenialReason {
	for index, arg := range args {
		if wrapper == "env" && isOneOf(arg, "-S", "--split-string") && index+1 < len(args) {
			splitArgs := slices.Concat(args[:index], strings.Fields(args[index+1]), args[index+2:])
			return in.checkWrappedCommand(wrapper, splitArgs, stdin)
		}

		if name, value, ok := strings.Cut(arg, "="); ok {
			if reason := in.assignVariable(strings.TrimPrefix(name, "$"), value); reason != Allowed {
				return reason
			}
			continue
		}
		if isWrapperOption(wrapper, getArgument(args, index-1), arg) {
			continue
		}

		if wrapperClearsAgentVariable(wrapper, args[:index]) {
			return in.withAgentHidden().checkCommand(args[index:], stdin)
		}
		return in.checkCommand(args[index:], stdin)
	}
	return Allowed
}

// isWrapperOption reports whether arg is a flag, a duration or the value of the flag previousArg, and so does not
// start the wrapped command.
func isWrapperOption(wrapper, previousArg, arg string) bool {
	isDuration := strings.Trim(arg, "0123456789.smh") == "" && !isOneOf(arg, "sh", ".")
	isFlagValue := isOneOf(previousArg, "-u", "--unset", "-g", "-s", "-I", "-C")
	isEnvFlagValue := wrapper == "env" && isOneOf(previousArg, "-iu", "-vu", "--chdir")
	return isFlag(arg) || isDuration || isFlagValue || isEnvFlagValue
}

// checkTerminalWrapper checks the commands that a program such as script or tmux runs on a new pseudo-terminal.
func (in *inspector) checkTerminalWrapper(args []string, stdin string) DenialReason {
	args = slices.Clone(args)
	for index, arg := range args {
		addressType, command, hasColon := strings.Cut(arg, ":")
		if hasColon && isOneOf(strings.ToLower(addressType), "exec", "system") { // a socat address
			args[index] = command
		}

		// A session or a directory may also be named dent8.
		isSessionName := isOneOf(getArgument(args, index-1), "-s", "-t", "-n", "-S", "-r")
		if parseProgramName(arg) == "dent8" && (isSessionName || fsutil.IsDir(in.resolvePath(arg))) {
			args[index] = ""
		}
	}

	child := in.newChild()
	child.hasTerminal = true
	if reason := checkEach(slices.Concat(args, []string{stdin}), child.checkScript); reason != Allowed {
		return reason
	}
	return checkEach(args, in.checkOperand)
}

// checkInlineProgram checks source code that an interpreter receives as an argument. It splits the code into words
// and does not parse it.
func (in *inspector) checkInlineProgram(args []string) DenialReason {
	flagIndex := slices.IndexFunc(args, func(arg string) bool { return isOneOf(arg, "-c", "-e", "-p", "--eval") })
	source := getArgument(args, flagIndex+1)
	if flagIndex < 0 || !containsAnySubstring(source, "dent8", "DENT8") {
		return Allowed
	}

	words := splitAtAny(source, " \t\n'\"`()[]{},;")
	if slices.ContainsFunc(words, isKeyVariable) {
		return deniedKeyAccess
	}

	programIndex := slices.Index(words, "dent8")
	if programIndex < 0 {
		return checkEach(words, in.checkPathAccess)
	}

	child := in.newChild()
	if containsAnySubstring(source, "pty.", "pexpect", "PTY.") {
		child.hasTerminal = true
	}
	clearsEnvironment := containsAnySubstring(source, "environ.clear", "ENV.clear", "env={}", "env: {}", "env:{}")
	if clearsEnvironment || mentionsAgentVariable(source) {
		child.isAgentHidden = true
	}
	return child.checkDent8(words[programIndex+1:])
}

// checkDent8 checks the arguments of a dent8 command, and the conditions under which it runs.
func (in *inspector) checkDent8(args []string) DenialReason {
	if separatorIndex := slices.Index(args, "--"); separatorIndex >= 0 {
		args = args[:separatorIndex]
	}

	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		switch flag {
		case "--as":
			return deniedIdentityFlag
		case "--issuer-key":
			return deniedKeyAccess
		case "--refound", "--rejoin":
			return deniedLogReplacement
		}
	}

	operands := listOperands(args, "-o", "--output", "--color", "-C", "--directory")
	subcommand := getArgument(operands, 0)
	isUninstall := subcommand == "uninstall" || subcommand == "hooks" && getArgument(operands, 1) == "uninstall"

	switch {
	case in.hasTerminal:
		return deniedPseudoTerminal
	case in.isAgentHidden:
		return deniedHiddenAgent
	case isUninstall && !slices.Contains(args, "--help"):
		return deniedHookRemoval
	case isOneOf(subcommand, "capture", "import"): // the operands of the other subcommands are text
		return checkEach(operands[1:], in.checkOperand)
	}
	return Allowed
}
