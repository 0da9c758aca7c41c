package citation

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
)

const (
	modeSymlink   = "120000"
	modeSubmodule = "160000"
	// stageTheirs is the index stage of the other side of a merge conflict.
	stageTheirs = "3"
)

// A snapshot is the set of files in a commit, or in the git index if revision is indexRevision.
type snapshot struct {
	git         *gitClient
	revision    string
	entries     map[string]snapshotEntry
	sortedPaths []string
	// changedBlobs, if not nil, is the difference between HEAD and the index. Git then need not load the index.
	changedBlobs map[string]string
}

type snapshotEntry struct {
	mode     string
	objectID string
	isSparse bool
}

func (s *snapshot) readFile(ctx context.Context, name string) ([]byte, error) {
	ignoreLinks := func(string, bool) (string, error) { return "", nil }
	if _, err := resolveSymlinks("", name, ignoreLinks); err != nil {
		return nil, err
	}

	// Only the listing has file modes, and listing a large tree costs more than the rest of a check. A blob that
	// contains a line feed is not a link target, so it needs no listing.
	data, err := s.readBlobAt(ctx, name)
	if err != nil && !errors.Is(err, errMissing) {
		return nil, err
	}
	if bytes.IndexByte(data, '\n') >= 0 {
		return data, nil
	}
	return s.readThroughSymlinks(ctx, name)
}

func (s *snapshot) readThroughSymlinks(ctx context.Context, name string) ([]byte, error) {
	entries, err := s.loadEntries(ctx)
	if err != nil {
		return nil, err
	}

	resolved, err := resolveSymlinks(s.git.repo.WorkTree, name, func(current string, _ bool) (string, error) {
		switch entries[current].mode {
		case modeSymlink:
			target, err := s.git.readBlob(ctx, entries[current].objectID)
			return string(target), err
		case modeSubmodule:
			return "", errNestedRepository
		}
		return "", nil
	})
	if err != nil {
		return nil, err
	}

	entry, ok := entries[resolved]
	if !ok {
		return nil, errMissing
	}
	return s.git.readBlob(ctx, entry.objectID)
}

// readBlobAt reads the blob at the path name, without following symbolic links.
func (s *snapshot) readBlobAt(ctx context.Context, name string) ([]byte, error) {
	blobID, isChanged := s.changedBlobs[name]
	switch {
	case isChanged && blobID == "":
		return nil, errMissing
	case isChanged:
		return s.git.readBlob(ctx, blobID)
	case s.changedBlobs != nil:
		return s.git.readBlob(ctx, "HEAD:"+name)
	case s.revision == indexRevision:
		return s.git.readBlob(ctx, ":0:"+name)
	}

	tree, err := s.resolveTree(ctx)
	if err != nil {
		return nil, err
	}
	return s.git.readBlob(ctx, tree+":"+name)
}

func (s *snapshot) resolveTree(ctx context.Context) (string, error) {
	tree, err := s.git.peelRevision(ctx, s.revision, "tree")
	if errors.Is(err, errMissing) {
		return "", pathError("is sought in " + s.revision + ", which is not a commit here")
	}
	return tree, err
}

// loadEntries returns the entries of all files, by path.
func (s *snapshot) loadEntries(ctx context.Context) (map[string]snapshotEntry, error) {
	if s.entries != nil {
		return s.entries, nil
	}

	var err error
	if s.revision == indexRevision {
		s.entries, err = s.readIndexEntries(ctx)
	} else {
		s.entries, err = s.readTreeEntries(ctx)
	}
	return s.entries, err
}

func (s *snapshot) readIndexEntries(ctx context.Context) (map[string]snapshotEntry, error) {
	records, err := s.listRecords(ctx)
	if err != nil {
		return nil, err
	}

	entries := make(map[string]snapshotEntry, len(records))
	for _, record := range records {
		fields, name, _ := strings.Cut(record, "\t")
		tag, fields, _ := strings.Cut(fields, " ")
		mode, fields, _ := strings.Cut(fields, " ")
		objectID, stage, _ := strings.Cut(fields, " ")

		// In a merge conflict, our side takes precedence.
		if stage != stageTheirs || entries[name].objectID == "" {
			entries[name] = snapshotEntry{mode: mode, objectID: objectID, isSparse: tag == "S"}
		}
	}
	return entries, nil
}

func (s *snapshot) readTreeEntries(ctx context.Context) (map[string]snapshotEntry, error) {
	records, err := s.listRecords(ctx)
	if err != nil {
		return nil, err
	}

	entries := make(map[string]snapshotEntry, len(records))
	for _, record := range records {
		fields, name, _ := strings.Cut(record, "\t")
		mode, fields, _ := strings.Cut(fields, " ")
		_, objectID, _ := strings.Cut(fields, " ")
		entries[name] = snapshotEntry{mode: mode, objectID: objectID}
	}
	return entries, nil
}

func (s *snapshot) hasPath(ctx context.Context, name string) bool {
	_, err := s.readBlobAt(ctx, name)
	return !errors.Is(err, errMissing)
}

func (s *snapshot) hasFile(ctx context.Context, name string) bool {
	_, err := s.readBlobAt(ctx, name)
	return err == nil || errors.Is(err, errTooLarge)
}

func (s *snapshot) listTracked(ctx context.Context) ([]string, error) {
	if s.sortedPaths != nil {
		return s.sortedPaths, nil
	}

	records, err := s.listRecords(ctx)
	for _, record := range records { // git lists them in byte order
		_, name, _ := strings.Cut(record, "\t")
		s.sortedPaths = append(s.sortedPaths, name)
	}
	s.sortedPaths = slices.Compact(s.sortedPaths) // an unmerged path has several records
	return s.sortedPaths, err
}

func (s *snapshot) listFiles(ctx context.Context) ([]string, error) {
	return s.listTracked(ctx)
}

// listRecords returns the records of [gitClient.listIndex] or [gitClient.listTree].
func (s *snapshot) listRecords(ctx context.Context) ([]string, error) {
	if s.revision == indexRevision {
		return s.git.listIndex(ctx)
	}
	tree, err := s.resolveTree(ctx)
	if err != nil {
		return nil, err
	}
	return s.git.listTree(ctx, tree)
}

func (s *snapshot) baseRevision() string {
	if s.revision == indexRevision {
		return "HEAD"
	}
	return s.revision
}

func (s *snapshot) close() {}
