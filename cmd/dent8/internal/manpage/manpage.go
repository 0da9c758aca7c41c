// Package manpage renders a tree of cobra commands as man pages in roff.
//
// Help text is escaped, so it cannot form a roff request or escape sequence. Pages contain no date, so the output is
// reproducible.
package manpage

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// RenderPages returns the pages of cmd and of all its visible descendants, by file name.
func RenderPages(cmd *cobra.Command) map[string]string {
	pages := map[string]string{formatPageName(cmd) + ".1": renderPage(cmd)}
	for _, subcommand := range listSubcommands(cmd) {
		maps.Copy(pages, RenderPages(subcommand))
	}
	return pages
}

func formatPageName(cmd *cobra.Command) string {
	return strings.ReplaceAll(cmd.CommandPath(), " ", "-")
}

// listSubcommands returns the visible children of cmd.
func listSubcommands(cmd *cobra.Command) []*cobra.Command {
	isHidden := func(subcommand *cobra.Command) bool { return !subcommand.IsAvailableCommand() }
	return slices.DeleteFunc(slices.Clone(cmd.Commands()), isHidden)
}

func renderPage(cmd *cobra.Command) string {
	page := &roffWriter{}
	writeHeader(page, cmd)
	writeDescription(page, cmd)
	writeCommands(page, cmd)
	writeOptions(page, "OPTIONS", cmd.NonInheritedFlags())
	writeOptions(page, "GLOBAL OPTIONS", cmd.InheritedFlags())

	if cmd.Example != "" {
		unindented := strings.TrimPrefix(strings.ReplaceAll(cmd.Example, "\n  ", "\n"), "  ")
		page.writeLine(".SH EXAMPLES\n.nf\n%s\n.fi", unindented)
	}
	if cmd.HasParent() {
		page.writeLine(".SH SEE ALSO\n\\fB%s\\fR(1)", formatPageName(cmd.Parent()))
	} else {
		writeExitCodes(page)
	}
	return page.source.String()
}

// writeHeader writes the title line and the sections NAME and SYNOPSIS.
func writeHeader(page *roffWriter, cmd *cobra.Command) {
	name := formatPageName(cmd)
	release := cmd.Root().Name() + " " + cmd.Root().Version
	page.writeLine(`.TH %s 1 "" "%s" "User Commands"`+"\n.nh\n.ad l", strings.ToUpper(name), release)
	page.writeLine(".SH NAME\n%s \\- %s", name, cmd.Short)

	arguments := strings.TrimSuffix(strings.TrimPrefix(cmd.UseLine(), cmd.CommandPath()), " [flags]")
	if cmd.HasAvailableSubCommands() {
		arguments += " COMMAND"
	}
	page.writeLine(".SH SYNOPSIS\n\\fB%s\\fR%s [OPTIONS]", cmd.CommandPath(), arguments)
}

func writeDescription(page *roffWriter, cmd *cobra.Command) {
	page.writeLine(".SH DESCRIPTION")
	for index, paragraph := range strings.Split(cmp.Or(cmd.Long, cmd.Short+"."), "\n\n") {
		if index > 0 {
			page.writeLine(".PP")
		}

		// A paragraph with an indented line is preformatted.
		if strings.Contains("\n"+paragraph, "\n ") {
			page.writeLine(".nf\n%s\n.fi", paragraph)
		} else {
			page.writeLine("%s", paragraph)
		}
	}
}

// writeCommands lists the subcommands that have no group, and then each group.
func writeCommands(page *roffWriter, cmd *cobra.Command) {
	if cmd.HasAvailableSubCommands() {
		page.writeLine(".SH COMMANDS")
	}

	ungrouped := &cobra.Group{}
	for _, group := range append([]*cobra.Group{ungrouped}, cmd.Groups()...) {
		if group.Title != "" {
			page.writeLine(".SS %s", strings.TrimSuffix(group.Title, ":"))
		}
		for _, subcommand := range listSubcommands(cmd) {
			if subcommand.GroupID == group.ID {
				page.writeLine(".TP\n\\fB%s\\fR(1)\n%s", formatPageName(subcommand), subcommand.Short)
			}
		}
	}
}

func writeOptions(page *roffWriter, title string, flags *pflag.FlagSet) {
	if flags.HasAvailableFlags() {
		page.writeLine(".SH %s", title)
	}

	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}

		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}

		placeholder, usage := pflag.UnquoteUsage(flag)
		hasZeroDefault := slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue)
		if !hasZeroDefault {
			usage += " (default: " + flag.DefValue + ")"
		}
		page.writeLine(".TP\n\\fB%s\\fR \\fI%s\\fR\n%s", names, placeholder, usage)
	})
}

func writeExitCodes(page *roffWriter) {
	page.writeLine(".SH EXIT STATUS")
	for exitCode, description := range []string{
		0: "Success.",
		1: "The request was rejected, nothing was found, or there are findings.",
		2: "Invalid input or usage.",
		3: "The operation failed: the log is missing, or a disk, lock or network error occurred.",
	} {
		page.writeLine(".TP\n.B %s\n%s", strconv.Itoa(exitCode), description)
	}
}
