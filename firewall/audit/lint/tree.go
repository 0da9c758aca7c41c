package lint

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"dent8/firewall/citation"
	"dent8/firewall/instructions/rules"
	"dent8/gitstore"
)

// The git modes of entries that are not regular files.
const (
	symlinkMode   = "120000"
	submoduleMode = "160000"
	directoryMode = "040000"
)

// A treeEntry has no blobID if it is a directory or is untracked.
type treeEntry struct {
	mode   string
	blobID string
}

// A pathIndex finds files and directories by their last components.
type pathIndex struct {
	// files lists every entry except directories.
	files   []string
	entries map[string]treeEntry
	// byStem maps the result of getStem to paths.
	byStem map[string][]string
}

func newPathIndex() *pathIndex {
	return &pathIndex{entries: map[string]treeEntry{".": {mode: directoryMode}}, byStem: map[string][]string{}}
}

// addFile adds name and its ancestors.
func (x *pathIndex) addFile(name string, entry treeEntry) {
	if x.contains(name) {
		return
	}
	x.files = append(x.files, name)
	for !x.contains(name) {
		x.entries[name] = entry
		stem := getStem(name)
		x.byStem[stem] = append(x.byStem[stem], name)
		name = path.Dir(name)
		entry = treeEntry{mode: directoryMode}
	}
}

// getStem returns the base name in lower case, up to the first dot that follows its first character.
func getStem(name string) string {
	base := strings.ToLower(path.Base(name))
	if index := strings.IndexByte(base[1:], '.'); index >= 0 {
		return base[:index+1]
	}
	return base
}

func (x *pathIndex) contains(name string) bool {
	_, found := x.entries[name]
	return found
}

func (x *pathIndex) isDirectory(name string) bool {
	return x.entries[name].mode == directoryMode
}

// findBySuffix returns the paths whose last components are suffix.
func (x *pathIndex) findBySuffix(suffix string) []string {
	var matches []string
	for _, name := range x.byStem[getStem(suffix)] {
		if hasPathSuffix(name, suffix) {
			matches = append(matches, name)
		}
	}
	return matches
}

func hasPathSuffix(name, suffix string) bool {
	prefix, found := strings.CutSuffix(name, suffix)
	return found && (prefix == "" || strings.HasSuffix(prefix, "/"))
}

// isOpaque reports whether name is below a submodule or a symbolic link, whose content is not indexed.
func (x *pathIndex) isOpaque(name string) bool {
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if entry, found := x.entries[parent]; found {
			return entry.mode != directoryMode
		}
	}
	return false
}

// A tree is the set of files against which references are resolved: the work tree, the index or a commit.
type tree struct {
	*pathIndex
	repo       *gitstore.Repo
	isWorkTree bool
	objects    *gitstore.ObjectReader
}

func newTree(repo *gitstore.Repo) *tree {
	objects := repo.NewObjectReader(gitstore.BatchOptions{Offline: true})
	return &tree{pathIndex: newPathIndex(), repo: repo, objects: objects}
}

// openWorkTree returns the tracked and untracked files that are not ignored, including those outside a sparse checkout.
func openWorkTree(ctx context.Context, repo *gitstore.Repo) (*tree, error) {
	records, err := repo.ListFiles(ctx, "-t", "--stage", "--cached", "--deleted", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}

	isDeleted := map[string]bool{}
	for _, record := range records {
		if stageRecord, found := strings.CutPrefix(record, "R "); found {
			isDeleted[stageRecord] = true
		}
	}

	t := newTree(repo)
	t.isWorkTree = true
	for _, record := range records {
		tag, rest, _ := strings.Cut(record, " ")
		switch {
		case tag == "?":
			t.addFile(strings.TrimSuffix(rest, "/"), treeEntry{}) // a nested repository has a final slash
		case !isDeleted[rest]:
			t.addRecord(rest, 1)
		}
	}
	return t, nil
}

func openIndex(ctx context.Context, repo *gitstore.Repo) (*tree, error) {
	records, err := repo.ListFiles(ctx, "--stage")
	t := newTree(repo)
	for _, record := range records {
		t.addRecord(record, 1)
	}
	return t, err
}

func openHead(ctx context.Context, repo *gitstore.Repo) (*tree, error) {
	records, err := repo.OutputRecords(ctx, "ls-tree", "-r", "-z", "--full-tree", "HEAD")
	t := newTree(repo)
	for _, record := range records {
		t.addRecord(record, 2)
	}
	return t, err
}

// addRecord adds a record of ls-files or ls-tree, in which the object ID is the field at idIndex.
func (t *tree) addRecord(record string, idIndex int) {
	metadata, name, _ := strings.Cut(record, "\t")
	fields := strings.Fields(metadata)
	if len(fields) > idIndex && fs.ValidPath(name) {
		t.addFile(name, treeEntry{mode: fields[0], blobID: fields[idIndex]})
	}
}

func (t *tree) close() {
	t.objects.Close()
}

// resolveLinks follows the symbolic links in name, within the repository.
func (t *tree) resolveLinks(ctx context.Context, name string) (string, error) {
	if t.isWorkTree {
		return citation.Resolve(t.repo.WorkTree, name)
	}
	return rules.ResolveLinks(name, func(current string) (string, error) {
		if t.entries[current].mode != symlinkMode {
			return "", nil
		}
		target, err := t.readFile(ctx, current)
		return string(target), err
	})
}

// readFile returns the content of name. It is not safe for concurrent use.
func (t *tree) readFile(ctx context.Context, name string) ([]byte, error) {
	blobID := t.entries[name].blobID
	if t.isWorkTree {
		content, err := citation.ReadFile(t.repo.WorkTree, name)
		mayBeSparse := isNotExist(err) && blobID != "" && t.entries[name].mode != symlinkMode
		if !mayBeSparse {
			return content, err
		}
	}
	if blobID == "" {
		return nil, fmt.Errorf("read %s: %w", name, fs.ErrNotExist)
	}
	return t.readObject(ctx, blobID)
}

// readObject returns the blob that name denotes in git's revision syntax. It is not safe for concurrent use.
func (t *tree) readObject(ctx context.Context, name string) ([]byte, error) {
	object, err := t.objects.Read(ctx, name, citation.MaxFileBytes)
	return object.Data, err
}

// findIgnored returns the subset of names that git ignores as a file or as a directory.
func (t *tree) findIgnored(ctx context.Context, names []string) map[string]bool {
	var input strings.Builder
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name != "." && !t.isOpaque(name) {
			input.WriteString("./" + name + "\x00")
		}
		if !t.contains(name) && !t.isOpaque(name) {
			input.WriteString("./" + name + "/\x00")
		}
	}
	if input.Len() == 0 {
		return nil
	}

	// Git fails if no path is ignored, and in a bare repository.
	output, _ := t.repo.OutputOffline(ctx, input.String(), "check-ignore", "--no-index", "--stdin", "-z")
	isIgnored := map[string]bool{}
	for name := range strings.SplitSeq(output, "\x00") {
		isIgnored[path.Clean(name)] = true
	}
	delete(isIgnored, ".")
	return isIgnored
}
