package guard

import (
	"regexp"
	"slices"
	"strings"
)

// checkFileWriter checks the effect of program on the files in args. It allows programs that are not known to write.
func (in *inspector) checkFileWriter(program string, args []string, stdin string) DenialReason {
	files := listOperands(args)

	switch program {
	case "rm", "rmdir", "unlink", "shred", "truncate", "trash", "del", "remove-item":
		return checkEach(files, in.checkDeletion)
	case "tee":
		if hasAnyArgument(args, "-a", "--append") {
			return in.checkWrites(files, appendContent(stdin))
		}
		return in.checkWrites(files, replaceContent(stdin))
	case "sponge", "set-content", "out-file":
		return in.checkWrites(files, nil)
	case "dd":
		return checkEach(files, func(operand string) DenialReason {
			if outputFile, ok := strings.CutPrefix(operand, "of="); ok {
				return in.checkWrite(outputFile, nil)
			}
			return Allowed
		})
	case "cp", "install", "ln", "rsync", "copy-item":
		return checkTransfers(files, in.checkCopy)
	case "mv", "move-item":
		return checkTransfers(files, in.checkMove)
	case "touch", "mkdir", "chmod", "chown", "chattr", "sqlite3", "bbolt", "add-content":
		return in.checkWrites(files, appendContent(""))
	}
	return Allowed
}

func (in *inspector) checkWrites(files []string, change fileChange) DenialReason {
	return checkEach(files, func(file string) DenialReason { return in.checkWrite(file, change) })
}

// checkTransfers calls check for each source in operands, whose last element is the destination.
func checkTransfers(operands []string, check func(source, destination string) DenialReason) DenialReason {
	if len(operands) < 2 {
		return Allowed
	}

	lastIndex := len(operands) - 1
	return checkEach(operands[:lastIndex], func(source string) DenialReason {
		return check(source, operands[lastIndex])
	})
}

// checkFind checks the starting points of find, and the command of its -exec action.
func (in *inspector) checkFind(args []string) DenialReason {
	if execIndex := slices.Index(args, "-exec"); execIndex >= 0 {
		if reason := in.checkCommand(args[execIndex+1:], unknownText); reason != Allowed {
			return reason
		}
	}

	roots := args
	if flagIndex := slices.IndexFunc(args, isFlag); flagIndex >= 0 {
		roots = args[:flagIndex]
	}
	if hasAnyArgument(args, "-delete", "rm") {
		return in.checkWrites(roots, nil)
	}
	return checkEach(roots, in.checkOperand)
}

// editsInPlace reports whether the arguments of sed or perl include -i.
func editsInPlace(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return isFlag(arg) && strings.HasPrefix(strings.TrimLeft(arg, "-nEprsz0"), "i")
	})
}

// checkSed checks the arguments of sed, or of perl -i.
func (in *inspector) checkSed(args []string) DenialReason {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" }) // BSD's -i ''
	files := listInputFiles(args)
	if !editsInPlace(args) {
		return checkEach(files, in.checkOperand)
	}

	scripts := slices.DeleteFunc(listOperands(args), func(arg string) bool { return slices.Contains(files, arg) })
	return checkEach(files, func(file string) DenialReason {
		return checkEach(scripts, func(script string) DenialReason {
			return in.checkWrite(file, predictSedChange(script))
		})
	})
}

// predictSedChange approximates s/PATTERN/TEXT/ and /PATTERN/d, closely enough to determine which lines they modify.
// It returns nil for any other script.
func predictSedChange(script string) fileChange {
	body, isSubstitution := strings.CutPrefix(script, "s")
	isDeletion := strings.HasPrefix(body, "/") && strings.HasSuffix(body, "d")
	if body == "" || !isSubstitution && !isDeletion {
		return nil
	}

	delimiter := body[:1]
	fields := strings.Split(body[1:], delimiter)
	if len(fields) < 2 {
		return nil
	}

	pattern := fields[0]
	replacement := fields[1]
	if !isSubstitution {
		pattern = "^.*(?:" + pattern + ").*\n?"
		replacement = ""
	}

	return func(before string) string {
		expression, err := regexp.Compile("(?m)" + pattern)
		if err != nil {
			return strings.ReplaceAll(before, fields[0], replacement)
		}
		return expression.ReplaceAllLiteralString(before, replacement)
	}
}
