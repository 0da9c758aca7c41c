package lint

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var getTaskNamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z_](?:[\w:.-]*\w)?$`)
})

// extractFromCommand finds tasks and paths in a line of shell commands that starts at offset. It does not use a shell
// parser, because documented commands contain placeholders such as <name>.
func (e *extractor) extractFromCommand(text string, offset int) {
	if start := strings.Index(" "+text, " #"); start >= 0 {
		text = text[:start]
	}

	for _, command := range splitWords(text, "&|;") {
		words := splitWords(command.text, " \t")
		for index := range words {
			words[index].offset += offset + command.offset
		}
		for len(words) > 0 && (words[0].text == "$" || strings.Contains(words[0].text, "=")) {
			words = words[1:]
		}
		if len(words) == 0 {
			continue
		}

		e.extractTasks(words[0].text, words[1:])
		for _, argument := range words {
			if strings.Contains(argument.text, "/") || hasExtensionIn(argument.text, codeExtensions) {
				e.addPath(argument.text, argument.offset, false)
			}
		}
	}
}

func (e *extractor) extractTasks(program string, args []word) {
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		e.extractScript(program, args)
	case "make":
		for _, target := range skipOptions(args, "-C", "-f", "-j") {
			if !strings.Contains(target.text, "=") && !e.addTask(target, makeRunner, true) {
				break
			}
		}
	case "just":
		if args = skipOptions(args, "-f", "--justfile", "-d", "--working-directory"); len(args) > 0 {
			e.addTask(args[0], justRunner, true)
		}
	}
}

func (e *extractor) extractScript(program string, args []word) {
	valueOptions := []string{"--filter", "-F", "--prefix", "-C", "--dir", "--cwd", "--workspace"}
	if program == "npm" {
		valueOptions = append(valueOptions, "-w")
	}
	isOptional := slices.ContainsFunc(args, func(argument word) bool { return argument.text == "--if-present" })
	args = skipOptions(args, valueOptions...)
	if program == "yarn" && len(args) > 2 && args[0].text == "workspace" {
		args = args[2:]
	}
	if len(args) == 0 || isOptional {
		return
	}

	name := args[0]
	hasRunVerb := name.text == "run" || name.text == "run-script"
	if hasRunVerb {
		args = skipOptions(args[1:], valueOptions...)
		if len(args) == 0 {
			return
		}
		name = args[0]
	}

	// Yarn and Bun also run the binaries of dependencies, whose names have no colon.
	isScriptOnly := hasRunVerb && (program == "npm" || program == "pnpm")
	if hasRunVerb || !isBuiltInCommand(program, name.text) {
		e.addTask(name, scriptRunner, isScriptOnly || strings.Contains(name.text, ":"))
	}
}

// isBuiltInCommand reports whether "program name" is valid without a script of that name.
func isBuiltInCommand(program, name string) bool {
	switch {
	case program == "npm":
		return name != "test"
	case program == "bun" && (name == "test" || name == "build"):
		return true
	default:
		return slices.Contains(strings.Fields("install add remove update publish pack version audit link"), name)
	}
}

// skipOptions returns args without the leading options. Those in valueOptions are followed by a value.
func skipOptions(args []word, valueOptions ...string) []word {
	for len(args) > 0 && (strings.HasPrefix(args[0].text, "-") || strings.Contains(args[0].text, "=")) {
		if len(args) > 1 && slices.Contains(valueOptions, args[0].text) {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// addTask reports whether name is a valid task name.
func (e *extractor) addTask(name word, runner *taskRunner, isExplicit bool) bool {
	isEnglish := slices.Contains([]string{"a", "an", "the", "sure", "it", "to", "and", "or"}, name.text)
	if isEnglish || !getTaskNamePattern().MatchString(name.text) || hasFileExtension(name.text) {
		return false
	}
	e.add(&reference{
		kind: taskKind, text: name.text, column: name.offset, target: name.text, runner: runner, isExplicit: isExplicit,
	})
	return true
}
