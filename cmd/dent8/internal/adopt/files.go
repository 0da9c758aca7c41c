package adopt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"dent8/cmd/dent8/internal/export"
	"dent8/firewall/instructions"
	"dent8/firewall/instructions/rules"
	"dent8/internal/agenthost"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// A sourceFile is a file whose rules are adopted.
type sourceFile struct {
	path string
	// rootFiles identifies the hosts that load the file, directly or by an import. See [Plan.getRootFile].
	rootFiles []string
	appliesTo []string
	content   []byte
	document  *rules.Document
	rules     []*candidate
}

// snapshotSource records the content from which each document was split, so that line numbers refer to those bytes.
type snapshotSource struct {
	rules.WorkTreeSource
	contents map[string][]byte
}

// ReadDocument implements [rules.Source]. It also rejects a file whose managed block cannot be located.
func (s snapshotSource) ReadDocument(resolvedPath string) (*rules.Document, error) {
	content, err := instructions.Read(s.Root, resolvedPath)
	if err != nil {
		return nil, err
	}
	if _, err := instructions.Parse(content); err != nil {
		return nil, err
	}

	s.contents[resolvedPath] = content
	return rules.Split(content)
}

// loadFiles sets p.files, with the unscoped files first, and p.skippedFiles.
func (p *Plan) loadFiles(ctx context.Context, arguments []string) error {
	source := snapshotSource{WorkTreeSource: rules.WorkTreeSource{Root: p.root}, contents: map[string][]byte{}}
	visiblePaths, err := p.firewall.Workspace.Repo.ListFiles(ctx, "--exclude-standard", "--cached", "--others")
	if err != nil {
		return err
	}
	slices.Sort(visiblePaths)

	// All instruction files are loaded even if some are named, because links and importers determine a file's scope.
	files := rules.Load(source, rules.Discover(source, visiblePaths))
	selector := fileSelector{visiblePaths: visiblePaths, files: files, isNamed: map[string]bool{}}
	for _, argument := range arguments {
		if err := p.addNamedFile(&selector, source, argument); err != nil {
			return err
		}
	}

	for _, file := range selector.listSelectedFiles() {
		if reason := selector.getSkipReason(file); reason != "" {
			p.skippedFiles = append(p.skippedFiles, SkippedFile{Path: file.Path, Reason: reason})
			continue
		}
		p.files = append(p.files, &sourceFile{
			path:      file.Path,
			rootFiles: p.findRootFiles(&selector, file),
			appliesTo: file.AppliesTo,
			content:   source.contents[file.Path],
			document:  file.Document,
		})
	}
	slices.SortStableFunc(p.files, func(a, b *sourceFile) int { return a.getRank() - b.getRank() })
	return nil
}

// findRootFiles returns the sorted root files of the hosts that load file.
func (p *Plan) findRootFiles(selector *fileSelector, file *rules.File) []string {
	var rootFiles []string
	loaders := []*rules.File{file}
	for index := 0; index < len(loaders); index++ {
		for _, name := range loaders[index].Names {
			// A named file that is only imported has no host of its own.
			if rules.IsFile(name) || len(loaders[index].ImportedBy) == 0 {
				rootFiles = append(rootFiles, p.getRootFile(name))
			}
		}
		for _, importerPath := range loaders[index].ImportedBy {
			if importer := selector.findFile(importerPath); !slices.Contains(loaders, importer) {
				loaders = append(loaders, importer)
			}
		}
	}

	slices.Sort(rootFiles)
	return slices.Compact(rootFiles)
}

// getRank orders the files in the root directory first, then the other unscoped files, then the scoped files.
func (f *sourceFile) getRank() int {
	switch {
	case len(f.appliesTo) > 0:
		return 2
	case strings.Contains(f.path, "/"):
		return 1
	default:
		return 0
	}
}

func (p *Plan) addNamedFile(selector *fileSelector, source rules.Source, argument string) error {
	name, err := export.ResolveWorkTreePath(p.firewall, argument)
	if err != nil {
		return err
	}

	for _, file := range rules.Load(source, []string{name}) {
		if len(file.Names) > 0 {
			if errors.Is(file.Err, fs.ErrNotExist) {
				return errcode.Errorf(errcode.InvalidArgument, "cannot adopt %s: the file does not exist", argument)
			}
			if file.Err != nil {
				return errcode.Errorf(errcode.InvalidArgument, "cannot adopt %s: %w", argument, file.Err)
			}
			selector.isNamed[file.Path] = true
		}
		if selector.findFile(file.Path) == nil {
			selector.files = append(selector.files, file)
		}
	}
	return nil
}

// A fileSelector decides which of the loaded files are adopted.
type fileSelector struct {
	// visiblePaths are the sorted paths that git tracks or does not ignore.
	visiblePaths []string
	files        []*rules.File
	// isNamed contains the resolved paths of the arguments.
	isNamed map[string]bool
}

func (s *fileSelector) findFile(resolvedPath string) *rules.File {
	index := slices.IndexFunc(s.files, func(file *rules.File) bool { return file.Path == resolvedPath })
	if index < 0 {
		return nil
	}
	return s.files[index]
}

// listSelectedFiles returns the named files, or else the instruction files, each followed by the files that it imports.
func (s *fileSelector) listSelectedFiles() []*rules.File {
	var selected []*rules.File
	isSelected := map[*rules.File]bool{}
	var selectFile func(file *rules.File)
	selectFile = func(file *rules.File) {
		if isSelected[file] || errors.Is(file.Err, fs.ErrNotExist) {
			return
		}
		isSelected[file] = true
		selected = append(selected, file)
		if s.getSkipReason(file) != "" {
			return
		}
		for _, imported := range s.files {
			if slices.Contains(imported.ImportedBy, file.Path) {
				selectFile(imported)
			}
		}
	}

	for _, file := range s.files {
		if s.isNamed[file.Path] || (len(s.isNamed) == 0 && len(file.Names) > 0) {
			selectFile(file)
		}
	}
	return selected
}

// getSkipReason returns why file is adopted only if it is named, or "".
func (s *fileSelector) getSkipReason(file *rules.File) string {
	_, isVisible := slices.BinarySearch(s.visiblePaths, file.Path)
	base := path.Base(file.Path)
	switch {
	case s.isNamed[file.Path]:
		return ""
	case file.Err != nil:
		return fmt.Sprintf("unreadable: %v", file.Err)
	case !isVisible || strings.HasSuffix(base, ".local.md") || base == "MEMORY.md":
		return "a personal or ignored file"
	case isInForeignDirectory(file.Path):
		return "vendored code, a template or test data"
	case len(file.AppliesTo) == 0 && isLoadedOnDemand(file):
		return "loaded only on request; in the root file it would always be loaded"
	case isProjectDocument(base) || (len(file.Names) == 0 && !s.isIncluded(file)):
		return "documentation that an instruction file refers to"
	}
	return ""
}

// isIncluded reports whether some file imports file in a paragraph of its own, rather than in a sentence.
func (s *fileSelector) isIncluded(file *rules.File) bool {
	for _, importerPath := range file.ImportedBy {
		document := s.findFile(importerPath).Document
		for _, reference := range document.Imports {
			name, _ := rules.ResolveImport(importerPath, reference.Path)
			containsImport := func(skip rules.Skip) bool { return skip.Contains(reference.Line) }
			if name == file.Path && slices.ContainsFunc(document.Skipped, containsImport) {
				return true
			}
		}
	}
	return false
}

// isLoadedOnDemand is also true for a rule file without the front matter that its host needs to always apply it.
func isLoadedOnDemand(file *rules.File) bool {
	isUnconditional := func(name string) bool { return agenthost.FormatFrontMatter(name) == "" }
	if file.Document.FrontMatter.IsAlways || len(file.ImportedBy) > 0 {
		return false
	}
	return !slices.ContainsFunc(file.Names, isUnconditional)
}

func isInForeignDirectory(name string) bool {
	if rules.IsFile(name) {
		name = rules.GetScopeDirectory(name)
	}
	for component := range strings.SplitSeq(name, "/") {
		switch strings.Trim(component, "_") {
		case "node_modules", "vendor", "third_party", "testdata", "fixtures", "template", "templates":
			return true
		}
	}
	return false
}

// isProjectDocument reports whether base is the name of a file that people read, even if agents load it too.
func isProjectDocument(base string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(base), ".")
	return slices.Contains([]string{"README", "CONTRIBUTING", "CHANGELOG", "LICENSE"}, stem)
}

// hasLiveImport reports whether the lines of a rule or of its context import an existing file, or a file in the home
// directory. The import would have no effect in the log.
func (p *Plan) hasLiveImport(file *sourceFile, rule rules.Rule) bool {
	ranges := append([]rules.Range{{First: rule.Line, Last: rule.LastLine}}, rule.Context...)
	for _, reference := range file.document.Imports {
		if !slices.ContainsFunc(ranges, func(lines rules.Range) bool { return lines.Contains(reference.Line) }) {
			continue
		}

		name, isInWorkTree := rules.ResolveImport(file.path, reference.Path)
		fullPath := filepath.Join(p.root, name)
		if !isInWorkTree || (fsutil.Exists(fullPath) && !fsutil.IsDir(fullPath)) {
			return true
		}
	}
	return false
}

// listGeneratedRanges returns the regions between comments such as <!-- BEGIN tool --> and <!-- END tool -->. The tool
// that owns such a region would write its rules again.
func listGeneratedRanges(file *sourceFile) []rules.Range {
	markdown, err := rules.ParseMarkdown(file.content)
	if err != nil {
		return nil // the content has been parsed before
	}

	var ranges []rules.Range
	firstLine := 0
	for index, line := range markdown.Lines {
		if line.Kind != rules.CommentLine || !strings.HasPrefix(line.Text, "<!--") {
			continue
		}

		words := strings.FieldsFunc(strings.ToLower(line.Text), func(char rune) bool { return !unicode.IsLetter(char) })
		switch {
		case slices.Contains(words, "prettier"):
		case firstLine == 0 && (slices.Contains(words, "begin") || slices.Contains(words, "start")):
			firstLine = index + 1
		case firstLine != 0 && slices.Contains(words, "end"):
			ranges = append(ranges, rules.Range{First: firstLine, Last: index + 1})
			firstLine = 0
		}
	}
	return ranges
}
