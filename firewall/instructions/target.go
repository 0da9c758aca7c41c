package instructions

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"dent8/firewall/citation"
	"dent8/firewall/instructions/rules"
	"dent8/internal/errcode"
)

// maxImportsPerFile bounds the search for a target, which branches at each import.
const maxImportsPerFile = 12

// SelectTarget returns the file that must contain the managed block so that an agent which loads name receives the
// block once, and that file's content, which is nil for a new file. The target is name itself, unless name is a
// symbolic link, or has no block and imports either a file with a block or an AGENTS.md in its own or a parent
// directory.
func SelectTarget(root, name string) (target string, content []byte, err error) {
	return selectTarget(root, name, nil)
}

func selectTarget(root, name string, importers []string) (string, []byte, error) {
	target, err := citation.Resolve(root, name)
	if err != nil {
		return "", nil, errcode.Errorf(errcode.InvalidArgument, "cannot export to %s: %w", name, err)
	}
	content, err := Read(root, target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}

	// Codex and the other hosts that load AGENTS.md do not expand imports.
	ignoresImports := strings.HasPrefix(path.Base(name), "AGENTS.")
	if ignoresImports || len(importers) == rules.MaxImportDepth || hasManagedBlock(content) {
		return target, content, nil
	}

	importers = append(importers, name)
	for _, importPath := range listImports(content) {
		imported := path.Join(path.Dir(name), importPath)
		if slices.Contains(importers, imported) {
			continue
		}
		importedTarget, importedContent, err := selectTarget(root, imported, importers)
		if err != nil {
			continue
		}

		directory := path.Dir(imported)
		isInAncestor := directory == "." || strings.HasPrefix(name, directory+"/")
		isShared := path.Base(imported) == "AGENTS.md" && isInAncestor
		if isShared || hasManagedBlock(importedContent) {
			return importedTarget, importedContent, nil
		}
	}
	return target, content, nil
}

func hasManagedBlock(content []byte) bool {
	document, err := Parse(content)
	return err == nil && document.Block != nil
}

// listImports returns up to maxImportsPerFile relative Markdown paths that content imports with @PATH.
func listImports(content []byte) []string {
	markdown, err := rules.ParseMarkdown(content)
	if err != nil {
		return nil
	}

	var paths []string
	for _, reference := range markdown.FindImports() {
		isRelative := !strings.HasPrefix(reference.Path, "/") && !strings.HasPrefix(reference.Path, "~")
		if isRelative && path.Ext(reference.Path) == ".md" && len(paths) < maxImportsPerFile {
			paths = append(paths, reference.Path)
		}
	}
	return paths
}
