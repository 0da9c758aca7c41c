package adopt

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dent8/firewall/citation"
	"dent8/firewall/instructions"
	"dent8/firewall/instructions/rules"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// sharedRootFile is loaded by every host except Claude Code and Gemini CLI, whose own root files can import it.
const sharedRootFile = "AGENTS.md"

// movedNotice is the content of a file whose rules were all moved.
const movedNotice = "<!-- Moved to dent8. To read these rules, run `dent8 search --path PATH`. -->"

// A fileEdit is the change to one file. before is nil for a new file.
type fileEdit struct {
	path   string
	before []byte
	after  []byte
}

// An editSet accumulates the changes to files, by path.
type editSet map[string]*fileEdit

// open returns the edit of the file name, starting from content if the file has none yet.
func (edits editSet) open(name string, content []byte) *fileEdit {
	if edits[name] == nil {
		edits[name] = &fileEdit{path: name, before: content, after: content}
	}
	return edits[name]
}

// computeEdits sets p.edits and p.blockPaths. entries are the unscoped facts after the adoption.
func (p *Plan) computeEdits(entries []instructions.Entry) error {
	edits := editSet{}
	for _, file := range p.files {
		if !slices.ContainsFunc(file.rules, (*candidate).isMoved) {
			continue
		}
		content, err := instructions.RemoveLines(file.content, listRemovedLines(file))
		if err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
		edits.open(file.path, file.content).after = content
	}

	p.edits = nil
	p.blockPaths = nil
	if len(edits) == 0 {
		return nil
	}
	if err := p.addRootBlock(edits, instructions.RenderUnscoped(entries)); err != nil {
		return err
	}

	for _, name := range slices.Sorted(maps.Keys(edits)) {
		edit := edits[name]
		if err := addNoticeIfEmpty(edit); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if len(edit.after) > citation.MaxFileBytes {
			return errcode.Errorf(errcode.LimitExceeded, "%s would exceed the limit of %d MiB", name,
				citation.MaxFileBytes>>20)
		}
		if !bytes.Equal(edit.before, edit.after) {
			p.edits = append(p.edits, *edit)
		}
	}
	return nil
}

// listRemovedLines returns the lines of the moved rules, and the headings and lead-ins that no remaining rule needs.
func listRemovedLines(file *sourceFile) map[int]bool {
	isRemoved := map[int]bool{}
	mark := func(ranges []rules.Range, value bool) {
		for _, lines := range ranges {
			for number := lines.First; number <= lines.Last; number++ {
				isRemoved[number] = value
			}
		}
	}

	for _, c := range file.rules {
		if c.isMoved() {
			mark([]rules.Range{{First: c.rule.Line, Last: c.rule.LastLine}}, true)
			mark(c.rule.Context, true)
		}
	}
	for _, c := range file.rules {
		if !c.isMoved() {
			mark(c.rule.Context, false)
		}
	}
	for _, skip := range file.document.Skipped {
		if skip.Reason == rules.SkipThematicBreak {
			mark([]rules.Range{skip.Range}, true)
		}
	}
	return isRemoved
}

func addNoticeIfEmpty(edit *fileEdit) error {
	markdown, err := rules.ParseMarkdown(edit.after)
	if err != nil {
		return err
	}
	hasContent := slices.ContainsFunc(markdown.Lines, func(line rules.Line) bool {
		return line.Kind != rules.FrontMatterLine && strings.TrimSpace(line.Text) != ""
	})
	if !hasContent {
		edit.after, err = instructions.AppendParagraph(edit.after, movedNotice)
	}
	return err
}

// addRootBlock writes block to one root file, and makes the root file of each other affected host import it.
func (p *Plan) addRootBlock(edits editSet, block string) error {
	for index, name := range p.listRootFiles() {
		target, content, err := instructions.SelectTarget(p.root, name)
		if err != nil {
			return err
		}
		if slices.Contains(p.blockPaths, target) {
			continue
		}

		edit := edits.open(target, content)
		document, err := instructions.Parse(edit.after)
		switch {
		case err != nil:
		case index == 0 || document.Block != nil:
			p.blockPaths = append(p.blockPaths, target)
			edit.after, err = instructions.Splice(edit.after, block)
		default:
			upward := strings.Repeat("../", strings.Count(target, "/"))
			edit.after, err = instructions.AppendParagraph(edit.after, "@"+upward+sharedRootFile)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	return nil
}

// listRootFiles returns the root files of the hosts that loaded a moved rule. If there are several, the first is
// sharedRootFile.
func (p *Plan) listRootFiles() []string {
	var names []string
	for _, file := range p.files {
		names = append(names, file.rootFiles...)
	}
	slices.Sort(names)
	names = slices.Compact(names)

	// A new CLAUDE.md would hide an existing AGENTS.md from Claude Code, unless it imports that file.
	if len(names) == 1 && (p.exists(names[0]) || !p.exists(sharedRootFile)) {
		return names
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == sharedRootFile })
	return slices.Insert(names, 0, sharedRootFile)
}

// getRootFile returns the file that the host which loads the instruction file name loads in every session.
func (p *Plan) getRootFile(name string) string {
	const nestedClaudeFile = ".claude/CLAUDE.md"
	isClaudeFile := strings.HasPrefix(path.Base(name), "CLAUDE.") || strings.Contains("/"+name, "/.claude/")
	switch {
	case isClaudeFile && !p.exists("CLAUDE.md") && p.exists(nestedClaudeFile):
		return nestedClaudeFile
	case isClaudeFile:
		return "CLAUDE.md"
	case path.Base(name) == "GEMINI.md":
		return "GEMINI.md"
	default:
		return sharedRootFile
	}
}

func (p *Plan) exists(name string) bool {
	return fsutil.Exists(filepath.Join(p.root, name))
}
