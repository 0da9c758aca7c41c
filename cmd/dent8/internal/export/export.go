// Package export writes the believed facts to the managed block of an instruction file, and compares instruction
// files with the log.
//
// An export changes no byte outside the managed block, contains no text that a pack would withhold, and produces the
// same bytes for the same beliefs. The block is a copy: after the log changes, it is outdated until the next export.
package export

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"dent8/firewall"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/instructions"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/agenthost"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

// DefaultFloor is the default minimum authority. It keeps facts written by agents out of their instruction files.
const DefaultFloor = primitive.Medium

// codexMaxBytes is the total size of AGENTS.md files that Codex reads by default.
const codexMaxBytes = 32 << 10

// Options select the facts and the file.
type Options struct {
	query.Filter
	// Target is the file, as the user specified it.
	Target string
	// Floor is the minimum authority of the exported facts.
	Floor primitive.Level
	// Unscoped omits the facts that have a path scope, and All includes them. If neither is set, an existing block
	// keeps its setting, and a new block includes them.
	Unscoped bool
	All      bool
	// Check writes nothing, and reports an outdated file as a finding.
	Check bool
}

// A Result describes an export.
type Result struct {
	result.Header
	// Target is the requested file, and Path the file that contains the block.
	Target  string `json:"target"`
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
	Count   int    `json:"count"`
	// BelowFloor is the number of believed facts omitted because of their authority.
	BelowFloor int `json:"below_floor"`
	// Scoped is the number of facts omitted because they have a path scope.
	Scoped int `json:"scoped,omitzero"`
	// Removed is the number of entries and unrecognized lines of the previous block that the new block omits.
	Removed  int      `json:"removed"`
	Warnings []string `json:"warnings"`
}

// Write writes the believed facts to the managed block of options.Target.
func Write(ctx context.Context, fw *firewall.Firewall, options Options) (*Result, error) {
	target, err := ResolveWorkTreePath(fw, options.Target)
	if err != nil {
		return nil, err
	}
	believed, err := fw.Reader.ListBelieved(ctx, options.Filter)
	if err != nil {
		return nil, err
	}
	ruleName, err := GetRuleName(fw)
	if err != nil {
		return nil, err
	}

	root := fw.Workspace.Repo.WorkTree
	blockPath, oldContent, err := instructions.SelectTarget(root, target)
	if err != nil {
		return nil, err
	}
	oldBlock := findBlock(oldContent)

	entries := buildEntries(believed.Facts, options.Floor, ruleName)
	eligibleCount := len(entries)
	render := instructions.Render
	if options.Unscoped || (oldBlock.IsUnscoped && !options.All) {
		entries = slices.DeleteFunc(entries, isScoped)
		render = instructions.RenderUnscoped
	}
	content, err := spliceBlock(blockPath, oldContent, render(entries))
	if err != nil {
		return nil, err
	}

	r := &Result{
		Header:     result.NewHeader("export"),
		Target:     target,
		Path:       blockPath,
		Changed:    !bytes.Equal(content, oldContent),
		Count:      len(entries),
		BelowFloor: believed.Count - eligibleCount,
		Scoped:     eligibleCount - len(entries),
		Removed:    countRemoved(oldBlock, entries),
	}
	if count := believed.Omitted.Quarantined; count > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d held fact(s) are omitted: see `dent8 review`", count))
	}
	r.Warnings = append(r.Warnings, ListHostWarnings(root, blockPath, oldContent == nil, len(content))...)

	switch {
	case !r.Changed:
		r.Message = fmt.Sprintf("%s is up to date, with %d fact(s)", r.Path, r.Count)
	case options.Check:
		r.Status = errcode.StatusIntegrityIssues
		r.Message = r.Path + " is out of date; run the export without --check"
	default:
		if err := fsutil.RewriteFile(filepath.Join(root, r.Path), content); err != nil {
			return nil, errcode.Errorf(errcode.StoreUnavailable, "cannot write %s: %w", r.Path, err)
		}
		r.Message = fmt.Sprintf("wrote %d fact(s) to %s", r.Count, r.Path)
	}
	return r, nil
}

// ResolveWorkTreePath converts a path argument to a path relative to the root of the work tree.
func ResolveWorkTreePath(fw *firewall.Firewall, name string) (string, error) {
	if fw.Workspace.Repo.WorkTree == "" {
		return "", errcode.Errorf(errcode.InvalidArgument, "cannot write %s: a bare repository has no work tree", name).
			WithHint("run this in a checkout")
	}

	checkout := citation.OpenWorkTree(fw.Workspace.Repo)
	defer checkout.Close()
	return checkout.ResolvePath("", fw.Workspace.ResolvePath(name))
}

// findBlock returns the managed block of content. It returns an empty block if there is none or content is invalid.
func findBlock(content []byte) *instructions.Block {
	document, err := instructions.Parse(content)
	if err != nil || document.Block == nil {
		return &instructions.Block{}
	}
	return document.Block
}

// spliceBlock returns the content of the file name with the given managed block. An empty file first gets the
// front matter that its host requires.
func spliceBlock(name string, content []byte, block string) ([]byte, error) {
	if len(content) == 0 {
		content = []byte(agenthost.FormatFrontMatter(name))
	}

	content, err := instructions.Splice(content, block)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(content) > citation.MaxFileBytes {
		return nil, errcode.Errorf(errcode.LimitExceeded,
			"%s would exceed the limit of %d MiB", name, citation.MaxFileBytes>>20).
			WithHint("export fewer facts, with --kind or --predicate")
	}
	return content, nil
}

// countRemoved returns the value of [Result.Removed]. An entry whose provenance changed is not counted.
func countRemoved(oldBlock *instructions.Block, entries []instructions.Entry) int {
	type entryKey struct {
		stream primitive.Stream
		value  fact.Value
	}
	isExported := map[entryKey]bool{}
	for _, entry := range entries {
		isExported[entryKey{stream: entry.Name.Stream(), value: entry.Value}] = true
	}

	count := len(oldBlock.UnrecognizedLines)
	for _, receipt := range oldBlock.Receipts {
		if !isExported[entryKey{stream: receipt.Name.Stream(), value: receipt.Value}] {
			count++
		}
	}
	return count
}

// ListHostWarnings returns the reasons why a host may not load all instructions after the file name is written.
func ListHostWarnings(root, name string, isNewFile bool, size int) []string {
	var warnings []string
	if path.Base(name) == "AGENTS.md" && size > codexMaxBytes {
		warnings = append(warnings, name+" is over 32 KiB, and by default Codex drops the rest")
	}

	hasAgentsFile := fsutil.Exists(filepath.Join(root, path.Dir(name), "AGENTS.md"))
	if isNewFile && hasAgentsFile && path.Base(name) == "CLAUDE.md" {
		warnings = append(warnings,
			"a new CLAUDE.md can hide AGENTS.md from Claude Code; to keep both, add the line @AGENTS.md to it")
	}
	return warnings
}
