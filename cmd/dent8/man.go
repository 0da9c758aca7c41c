package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/manpage"
	"dent8/internal/errcode"
)

func newManCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "man DIR",
		Hidden:  true,
		Short:   "Write a man page for each command into DIR",
		Example: "  dent8 man ~/.local/share/man/man1",
		Args:    cobra.ExactArgs(1),
		RunE:    a.runMan,
	}
}

func (a *app) runMan(_ *cobra.Command, args []string) error {
	outputDirectory := args[0]
	if !filepath.IsAbs(outputDirectory) {
		outputDirectory = filepath.Join(a.directory, outputDirectory)
	}

	if err := writeManPages(outputDirectory); err != nil {
		return errcode.Errorf(errcode.StoreUnavailable, "cannot write the man pages: %w", err)
	}
	return nil
}

func writeManPages(outputDirectory string) error {
	if err := os.MkdirAll(outputDirectory, 0o755); err != nil {
		return err
	}

	// The command tree of the running app contains only `man`.
	a := new(app)
	root := a.newRootCommand()
	a.addAllCommands(root)
	root.Version = version

	for name, page := range manpage.RenderPages(root) {
		if err := os.WriteFile(filepath.Join(outputDirectory, name), []byte(page), 0o644); err != nil {
			return err
		}
	}
	return nil
}
