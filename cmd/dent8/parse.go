package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// predicateFlagAnnotation marks a flag that takes SUBJECT PREDICATE or a URI.
// Its value is the name of the hidden flag that receives PREDICATE.
const predicateFlagAnnotation = "dent8_predicate_flag"

// A commandLine is the process's arguments, classified by the flag definitions of the command that they select.
// No other code distinguishes flags from values: cobra receives the unambiguous form that canonicalArgs returns.
type commandLine struct {
	command     *cobra.Command
	flags       []flagArgument
	positionals []string
	// flagErrors has an entry for each unknown flag and missing flag value. Parsing continues after one.
	flagErrors []error
}

// A flagArgument is one occurrence of a flag, under its long name.
type flagArgument struct {
	name  string
	value string
}

// parseCommandLine classifies args. It builds only the top-level command that they name, or all if they name none.
// --version alone needs no command.
func (a *app) parseCommandLine(args []string) *commandLine {
	command := a.newRootCommand()
	for {
		parser := argumentParser{command: command, remaining: args}
		subcommand := parser.parseUntilSubcommand(a.findSubcommand)
		if subcommand == nil {
			isVersionRequest := slices.Equal(args, []string{"--version"})
			if !command.HasParent() && !isVersionRequest {
				a.addAllCommands(command)
			}
			return &parser.commandLine
		}

		// A subcommand's flags may precede its name, so parsing restarts with its definitions.
		nameIndex := len(args) - len(parser.remaining) - 1
		args = slices.Concat(args[:nameIndex], parser.remaining)
		command = subcommand
	}
}

// findSubcommand returns the child of parent with the given name or alias, or nil. It builds a child of the root.
func (a *app) findSubcommand(parent *cobra.Command, name string) *cobra.Command {
	if !parent.HasParent() {
		build := findCommandBuilder(name)
		if build != nil {
			parent.AddCommand(build(a))
		}
	}
	for _, child := range parent.Commands() {
		if child.Name() == name || child.HasAlias(name) {
			return child
		}
	}
	return nil
}

// flagValue returns the last value of the flag with the given long name, or "".
func (line *commandLine) flagValue(name string) string {
	for _, flag := range slices.Backward(line.flags) {
		if flag.name == name {
			return flag.value
		}
	}
	return ""
}

// commandNames returns the names from the top-level command to the selected one.
func (line *commandLine) commandNames() []string {
	return strings.Fields(line.command.CommandPath())[1:]
}

// canonicalArgs returns the command names, each flag as --name=value, "--", and the positional arguments.
func (line *commandLine) canonicalArgs() []string {
	args := line.commandNames()
	for _, flag := range line.flags {
		args = append(args, "--"+flag.name+"="+flag.value)
	}
	// The root's positional arguments are for cobra to resolve: help, an alias or a misspelled command.
	if line.command.HasParent() {
		args = append(args, "--")
	}
	return append(args, line.positionals...)
}

// An argumentParser makes one pass over the arguments with the flag definitions of one command.
type argumentParser struct {
	commandLine
	remaining []string
	// pendingFlag is the name of the flag that receives the next positional argument, or "".
	pendingFlag string
	// afterUnknownFlag is true if the next argument may be the value of an unknown flag.
	afterUnknownFlag bool
}

// parseUntilSubcommand consumes arguments until one names a subcommand, which it returns. It returns nil at the end.
func (p *argumentParser) parseUntilSubcommand(
	findSubcommand func(parent *cobra.Command, name string) *cobra.Command,
) *cobra.Command {
	p.command.InitDefaultHelpFlag() // also merges the inherited flags into Flags()

	for len(p.remaining) > 0 {
		arg := p.popArgument()
		mayBeFlagValue := p.afterUnknownFlag
		p.afterUnknownFlag = false

		switch {
		case arg == "--":
			for len(p.remaining) > 0 {
				p.addPositional(p.popArgument())
			}
		case isFlag(arg) && arg[1] == '-':
			p.parseLongFlag(arg[2:])
		case isFlag(arg):
			p.parseShortFlags(arg[1:])
		default:
			if len(p.positionals) == 0 {
				subcommand := findSubcommand(p.command, arg)
				if subcommand != nil {
					return subcommand
				}
			}
			if !mayBeFlagValue {
				p.addPositional(arg)
			}
		}
	}
	return nil
}

// isFlag reports whether arg has the syntax of a flag. "-", "-5" and "--force is banned" do not.
func isFlag(arg string) bool {
	name, hasDash := strings.CutPrefix(arg, "-")
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "-"), "=")
	if !hasDash || name == "" {
		return false
	}
	startsWithLetter := name[0] <= unicode.MaxASCII && unicode.IsLetter(rune(name[0]))
	return startsWithLetter && !strings.ContainsFunc(name, unicode.IsSpace)
}

func (p *argumentParser) popArgument() string {
	arg := p.remaining[0]
	p.remaining = p.remaining[1:]
	return arg
}

func (p *argumentParser) addPositional(arg string) {
	if p.pendingFlag == "" {
		p.positionals = append(p.positionals, arg)
		return
	}
	p.flags = append(p.flags, flagArgument{name: p.pendingFlag, value: arg})
	p.pendingFlag = ""
}

// parseLongFlag parses "name" or "name=value".
func (p *argumentParser) parseLongFlag(text string) {
	name, value, hasValue := strings.Cut(text, "=")
	flag := p.command.Flags().Lookup(name)
	if flag == nil {
		p.addUnknownFlag("--"+name, hasValue)
		return
	}
	p.addFlag(flag, value, hasValue)
}

// parseShortFlags parses a group of one-letter flags. The last may have a value attached, as in "ojson" or "o=json".
func (p *argumentParser) parseShortFlags(group string) {
	for index := range len(group) {
		flag := p.command.Flags().ShorthandLookup(group[index : index+1])
		suffix := group[index+1:]
		if flag == nil {
			name, _, hasValue := strings.Cut(group, "=")
			p.addUnknownFlag("-"+name, hasValue)
			return
		}

		value, hasEquals := strings.CutPrefix(suffix, "=")
		if hasEquals || flag.NoOptDefVal == "" {
			p.addFlag(flag, value, suffix != "")
			return
		}
		p.addFlag(flag, "", false)
	}
}

func (p *argumentParser) addUnknownFlag(spelling string, hasValue bool) {
	p.flagErrors = append(p.flagErrors, fmt.Errorf("unknown flag: %s", spelling))
	p.afterUnknownFlag = !hasValue
}

// addFlag records flag. If it requires a value and hasValue is false, the next argument is the value, whatever it is.
func (p *argumentParser) addFlag(flag *pflag.Flag, value string, hasValue bool) {
	switch {
	case hasValue:
	case flag.NoOptDefVal != "":
		value = flag.NoOptDefVal
	case len(p.remaining) > 0:
		value = p.popArgument()
	default:
		p.flagErrors = append(p.flagErrors, fmt.Errorf("flag needs an argument: --%s", flag.Name))
		return
	}

	p.flags = append(p.flags, flagArgument{name: flag.Name, value: value})
	names := flag.Annotations[predicateFlagAnnotation]
	if names != nil && !isCompleteName(value) {
		p.pendingFlag = names[0]
	}
}
