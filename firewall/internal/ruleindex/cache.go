package ruleindex

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dent8/firewall/instructions/rules"
	"dent8/firewall/search"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/internal/agenthost"
	"dent8/internal/fsutil"
)

// formatVersion changes with the records of the table, and with the set of credentials that the guard detects.
const formatVersion = 1

// commitFieldBytes is the size of the space-padded commit ID that precedes the table in a cache file.
const commitFieldBytes = 64

// formatCacheVersion returns a string that identifies every input of the cache other than the commit.
func formatCacheVersion() string {
	return fmt.Sprint(formatVersion, rules.Version, search.AnalyzerVersion, " ",
		strings.Join(slices.Concat(agenthost.InstructionFiles(), agenthost.RuleDirectories()), " "))
}

// Open returns the index of HEAD, and updates the cache if it is writable. It returns nil if HEAD has no commit.
func Open(ctx context.Context, ws *workspace.Workspace) (*Index, error) {
	head, err := ws.Repo.ReadHead(ctx)
	if head == "" || err != nil {
		return nil, err
	}

	cached := openCacheFile(ws.State.WorkTreePath(state.Rules))
	if cached == nil {
		cached = openCacheFile(ws.State.Path(state.Rules)) // a new linked work tree starts from the main one's
	}
	isComplete := cached != nil && !slices.ContainsFunc(cached.summary.AbsentFiles, func(name string) bool {
		return isCheckedOut(ws.Repo, name)
	})
	if isComplete && cached.commit == head {
		return cached, nil
	}

	var encoded []byte
	if isComplete && cached.isValidAt(ctx, ws.Repo, head) {
		encoded, err = cached.table.readRange(0, cached.table.data.Size())
	} else {
		encoded, err = buildTable(ctx, ws, head, cached)
	}
	cached.Close() // Windows cannot replace an open file
	if err != nil {
		return nil, err
	}
	return saveTable(ws, head, encoded)
}

// Rebuild returns the index of the same commit as corrupt, without reading the cache, and closes corrupt.
func Rebuild(ctx context.Context, ws *workspace.Workspace, corrupt *Index) (*Index, error) {
	corrupt.Close()

	encoded, err := buildTable(ctx, ws, corrupt.commit, nil)
	if err != nil {
		return nil, err
	}
	return saveTable(ws, corrupt.commit, encoded)
}

// openCacheFile returns nil if the file is missing, unreadable or of another version.
func openCacheFile(cachePath string) *Index {
	info, err := os.Lstat(cachePath)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(cachePath)
	if err != nil {
		return nil
	}

	// Another process may have replaced the file since Lstat.
	size, _ := file.Seek(0, io.SeekEnd)
	ix, err := openIndex(file, size)
	if err != nil {
		_ = file.Close()
		return nil
	}
	ix.file = file
	return ix
}

func openIndex(content io.ReaderAt, size int64) (*Index, error) {
	commitField := make([]byte, commitFieldBytes)
	if _, err := content.ReadAt(commitField, 0); err != nil {
		return nil, err
	}
	t, err := openTable(io.NewSectionReader(content, commitFieldBytes, size-commitFieldBytes))
	if err != nil {
		return nil, err
	}

	commit := gitstore.ID(bytes.TrimSpace(commitField))
	ix := &Index{commit: commit, table: t, loadedRules: map[search.DocumentID]*Rule{}}
	if _, err := ix.readJSON(summaryKey, &ix.summary); err != nil {
		return nil, err
	}
	if ix.summary.Version != formatCacheVersion() {
		return nil, fmt.Errorf("%w: its version is %q", ErrCorrupt, ix.summary.Version)
	}
	return ix, nil
}

// saveTable writes the cache file and returns the index, which is usable even if the write fails.
func saveTable(ws *workspace.Workspace, commit gitstore.ID, encoded []byte) (*Index, error) {
	content := append(fmt.Appendf(nil, "%-*s", commitFieldBytes, commit), encoded...)

	err := ws.State.WriteForWorkTree(state.Rules, content)
	if err != nil && !fsutil.IsReadOnly(err) {
		ws.Warnf("the rule cache was not saved: %v", err)
	}
	return openIndex(bytes.NewReader(content), int64(len(content)))
}

// isValidAt reports whether commit is known to have the same rules as the indexed commit.
func (ix *Index) isValidAt(ctx context.Context, repo *gitstore.Repo, commit gitstore.ID) bool {
	dependencyList, err := ix.table.readValue(dependenciesKey)
	if err != nil {
		return false
	}
	changedPaths, err := repo.ListChangedPaths(ctx, ix.commit, commit)
	if err != nil {
		return false // the indexed commit may have been pruned
	}

	// A dependency that is a directory matters only if it changes its type, or if it is the target of a link.
	dependencies := map[string]bool{}
	for name := range strings.SplitSeq(string(dependencyList), "\x00") {
		dependencies[name] = true
	}
	return !slices.ContainsFunc(changedPaths, func(name string) bool {
		for directory := path.Dir(name); directory != "."; directory = path.Dir(directory) {
			if dependencies[directory+"/"] {
				return true
			}
		}
		return dependencies[name] || rules.MayAffectDiscovery(name)
	})
}

func isCheckedOut(repo *gitstore.Repo, name string) bool {
	return repo.WorkTree != "" && fsutil.Exists(filepath.Join(repo.WorkTree, filepath.FromSlash(name)))
}
