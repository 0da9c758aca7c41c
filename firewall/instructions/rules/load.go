package rules

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// MaxImportDepth is the length of the longest chain of @ imports that Claude Code follows.
const MaxImportDepth = 4

// A Source provides the files of a work tree or a commit. Paths are relative to the repository root, with slashes.
type Source interface {
	// Resolve follows the symbolic links in name. It fails if the result is outside the repository's files.
	Resolve(name string) (string, error)
	// ReadDocument returns the result of [Split] for a resolved path, or an error that wraps [fs.ErrNotExist].
	ReadDocument(resolvedPath string) (*Document, error)
}

// A File is an instruction file, or a file that one imports.
type File struct {
	// Path is the resolved path.
	Path string
	// Names are the paths given to [Load] that resolve to Path. They are empty if the file is only imported.
	Names []string
	// ImportedBy lists the resolved paths of the files that import this file directly.
	ImportedBy []string
	// AppliesTo is the union of the scopes of the file's names and importers. It is empty for an unscoped file.
	AppliesTo []string
	// Document is nil if Err is set. Its rules have AppliesTo set.
	Document *Document
	Err      error
}

// Discover returns the instruction files among paths, which lists the files and symbolic links of source. It includes
// the files under a link to a directory, such as .cursor/rules -> ../rules.
func Discover(source Source, paths []string) []string {
	var names []string
	for _, name := range paths {
		if isRuleFile(name) {
			names = append(names, name)
			continue
		}
		if !isHostDirectory(name) && !IsInRuleDirectory(name+"/") {
			continue
		}

		target, err := source.Resolve(name)
		if err != nil || target == name {
			continue
		}
		for _, candidate := range paths {
			relativePath, isUnderTarget := strings.CutPrefix(candidate, target+"/")
			if isUnderTarget && isRuleFile(name+"/"+relativePath) {
				names = append(names, name+"/"+relativePath)
			}
		}
	}

	slices.Sort(names)
	return slices.Compact(names)
}

// isRuleFile is [IsFile] without the images, scripts and other data in a rule directory.
func isRuleFile(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return IsFile(name) && (!IsInRuleDirectory(name) || extension == ".md" || extension == ".mdc")
}

// Load splits the named files and the Markdown and text files that they import. Each file is returned once, in order
// of path, however many links and imports lead to it. An import that is missing or outside source is ignored; a named
// file that cannot be read is returned with Err set.
func Load(source Source, names []string) []*File {
	l := &loader{source: source, files: map[string]*File{}, depths: map[string]int{}}
	for _, name := range names {
		file := l.loadFile(name)
		file.Names = append(file.Names, name)
		if file.Err == nil {
			l.addScope(file, GetScope(name, file.Document.FrontMatter), 0)
		}
	}

	var files []*File
	for _, resolvedPath := range slices.Sorted(maps.Keys(l.files)) {
		file := l.files[resolvedPath]
		if len(file.Names) == 0 && len(file.ImportedBy) == 0 {
			continue
		}
		if file.Err == nil {
			// The source may return one cached document for several paths.
			document := *file.Document
			document.Rules = slices.Clone(document.Rules)
			for index := range document.Rules {
				document.Rules[index].AppliesTo = file.AppliesTo
			}
			file.Document = &document
		}
		files = append(files, file)
	}
	return files
}

type loader struct {
	source Source
	files  map[string]*File
	// depths has the smallest import depth of each file that has a scope.
	depths map[string]int
}

func (l *loader) loadFile(name string) *File {
	resolvedPath, err := l.source.Resolve(name)
	if err != nil {
		resolvedPath = name
	}
	if file, ok := l.files[resolvedPath]; ok {
		return file
	}

	file := &File{Path: resolvedPath, Err: err}
	if err == nil {
		file.Document, file.Err = l.source.ReadDocument(resolvedPath)
	}
	l.files[resolvedPath] = file
	return file
}

// addScope widens the scope of file and of its imports. It terminates on cycles, because scopes only grow.
func (l *loader) addScope(file *File, scope []string, depth int) {
	previousDepth, isVisited := l.depths[file.Path]
	if isVisited {
		scope = mergeScopes(file.AppliesTo, scope)
		if depth >= previousDepth && slices.Equal(scope, file.AppliesTo) {
			return
		}
		depth = min(depth, previousDepth)
	}
	file.AppliesTo = scope
	l.depths[file.Path] = depth
	if depth == MaxImportDepth {
		return
	}

	for _, reference := range file.Document.Imports {
		name, ok := ResolveImport(file.Path, reference.Path)
		if !ok || !isProseFile(name) {
			continue
		}

		imported := l.loadFile(name)
		if imported == file || errors.Is(imported.Err, fs.ErrNotExist) {
			continue
		}
		if !slices.Contains(imported.ImportedBy, file.Path) {
			imported.ImportedBy = append(imported.ImportedBy, file.Path)
		}
		if imported.Err == nil {
			l.addScope(imported, getImportScope(imported, scope), depth+1)
		}
	}
}

// getImportScope returns the scope that an import adds to a file. A reference such as "see @web/AGENTS.md" does not
// widen the scope that an instruction file has by itself.
func getImportScope(imported *File, importerScope []string) []string {
	if IsFile(imported.Path) || len(imported.Document.FrontMatter.Globs) > 0 {
		return GetScope(imported.Path, imported.Document.FrontMatter)
	}
	return importerScope
}

// ResolveImport returns the repository path that importPath denotes in the file importer. It returns false for a path
// that is absolute, in the home directory or outside the repository.
func ResolveImport(importer, importPath string) (string, bool) {
	if strings.HasPrefix(importPath, "/") || strings.HasPrefix(importPath, "~") {
		return "", false
	}
	name := path.Join(path.Dir(importer), importPath)
	return name, fs.ValidPath(name)
}

// mergeScopes returns the union of two scopes. The empty scope matches every path.
func mergeScopes(a, b []string) []string {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
