package lint

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"dent8/firewall/instructions/rules"
	"dent8/internal/errcode"
)

// A document is a parsed instruction file or fact.
type document struct {
	// path is the resolved path of a file, or the index of a text.
	path string
	// names are the paths under which hosts load the file.
	names    []string
	content  []byte
	markdown *rules.Markdown
	split    *rules.Document
	// baseDirectories are the directories to which a path in the document may be relative. The first is the file's own.
	baseDirectories []string
	// scopeDirectory is the directory to which the document applies.
	scopeDirectory string
	// suppressions maps a line number, or 0 for the whole file, to rule names.
	suppressions map[int][]string
}

// A treeSource implements [rules.Source], and retains the content that it reads.
type treeSource struct {
	ctx      context.Context
	tree     *tree
	contents map[string][]byte
}

func (s treeSource) Resolve(name string) (string, error) {
	return s.tree.resolveLinks(s.ctx, name)
}

func (s treeSource) ReadDocument(resolvedPath string) (*rules.Document, error) {
	content, err := s.tree.readFile(s.ctx, resolvedPath)
	if err != nil {
		return nil, err
	}
	s.contents[resolvedPath] = content
	return rules.Split(content)
}

// loadDocuments parses the requested files, or all instruction files if there are none. An unreadable file is an error
// if it was requested, and otherwise a finding.
func loadDocuments(ctx context.Context, files *tree, requested []string) ([]*document, []Finding, error) {
	source := treeSource{ctx: ctx, tree: files, contents: map[string][]byte{}}
	names, err := selectNames(source, requested)
	if err != nil {
		return nil, nil, err
	}

	var documents []*document
	var findings []Finding
	for _, file := range rules.Load(source, names) {
		if file.Err == nil {
			doc, err := parseDocument(file.Path, source.contents[file.Path], file.Document)
			if err != nil {
				return nil, nil, err
			}
			doc.setNames(file.Names)
			documents = append(documents, doc)
			continue
		}

		if len(file.Names) == 0 { // an import that leaves the repository is valid
			continue
		}
		name := file.Names[0]
		if slices.Contains(requested, name) && isNotExist(file.Err) {
			return nil, nil, errcode.Errorf(errcode.InvalidArgument, "cannot lint %s: the file does not exist", name)
		}
		if slices.Contains(requested, name) {
			return nil, nil, errcode.Errorf(errcode.InvalidArgument, "cannot lint %s: %w", name, file.Err)
		}
		message := "cannot read the file: " + file.Err.Error()
		if isNotExist(file.Err) {
			message = "the symbolic link's target `" + file.Path + "` does not exist"
		}
		if _, err := source.Resolve(name); err == nil { // so is a link that leaves the repository
			findings = append(findings, Finding{File: name, Line: 1, Rule: RuleUnreadableFile, Message: message})
		}
	}
	return documents, findings, nil
}

// selectNames replaces each directory in requested with the instruction files below it.
func selectNames(source treeSource, requested []string) ([]string, error) {
	discovered := rules.Discover(source, source.tree.files)
	if len(requested) == 0 {
		return discovered, nil
	}

	var names []string
	for _, name := range requested {
		if !fs.ValidPath(name) {
			return nil, errcode.Errorf(errcode.InvalidArgument, "cannot lint %s: outside the work tree", name)
		}
		if !source.tree.isDirectory(name) {
			names = append(names, name)
			continue
		}
		for _, candidate := range discovered {
			if isBelow(candidate, name) {
				names = append(names, candidate)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

func parseDocument(name string, content []byte, split *rules.Document) (*document, error) {
	markdown, err := rules.ParseMarkdown(content)
	if err != nil {
		return nil, err
	}
	return &document{
		path:            name,
		content:         content,
		markdown:        markdown,
		split:           split,
		baseDirectories: []string{"."},
		scopeDirectory:  ".",
		suppressions:    parseSuppressions(markdown),
	}, nil
}

func (d *document) setNames(names []string) {
	d.names = names
	if len(names) == 1 {
		d.scopeDirectory = rules.GetScopeDirectory(names[0])
	}

	directories := []string{path.Dir(d.path), rules.GetScopeDirectory(d.path)}
	for _, name := range names {
		directories = append(directories, path.Dir(name), rules.GetScopeDirectory(name))
	}

	d.baseDirectories = nil
	for _, directory := range append(directories, ".") {
		if !slices.Contains(d.baseDirectories, directory) {
			d.baseDirectories = append(d.baseDirectories, directory)
		}
	}
}

// isFixture reports whether the file is test data, a template or vendored, and so describes another repository.
func (d *document) isFixture() bool {
	return hasComponent(path.Dir(d.path),
		"testdata", "fixtures", "__fixtures__", "template", "templates", "vendor", "third_party", "node_modules",
	) && !slices.ContainsFunc(d.names, func(name string) bool { return rules.GetScopeDirectory(name) == "." })
}

func hasComponent(name string, components ...string) bool {
	for component := range strings.SplitSeq(name, "/") {
		if slices.Contains(components, component) {
			return true
		}
	}
	return false
}

func isBelow(name, directory string) bool {
	return directory == "." || strings.HasPrefix(name, directory+"/")
}

func isNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist)
}
