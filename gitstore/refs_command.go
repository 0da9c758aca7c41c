package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"dent8/internal/fsutil"
)

// A commandRefStore accesses refs by running git.
type commandRefStore struct {
	repo *Repo
}

// A listedRef is one line of the output of git for-each-ref.
type listedRef struct {
	name       string
	id         ID
	isSymbolic bool
}

// A refList caches the refs under [Repo.CachedRefPrefix]. It is valid while reftable/tables.list is unchanged, because
// every ref update creates a table with a new random name.
type refList struct {
	tablesList string
	refs       []listedRef
}

func (s commandRefStore) readRef(name string) (ID, error) {
	listed, err := s.listUnder(name)
	if err != nil {
		return "", err
	}

	for _, ref := range listed {
		if ref.name != name {
			continue
		}
		if ref.isSymbolic {
			return "", newSymbolicRefError(name)
		}
		return ref.id, nil
	}
	return "", nil
}

func (s commandRefStore) listRefs(prefix string) (map[string]ID, error) {
	listed, err := s.listUnder(prefix[:strings.LastIndexByte(prefix, '/')])
	if err != nil {
		return nil, err
	}

	refs := map[string]ID{}
	for _, ref := range listed {
		if !ref.isSymbolic && strings.HasPrefix(ref.name, prefix) {
			refs[ref.name] = ref.id
		}
	}
	return refs, nil
}

// listUnder returns at least the ref name and the refs below it.
func (s commandRefStore) listUnder(name string) ([]listedRef, error) {
	prefix := s.repo.CachedRefPrefix
	tablesList, _ := os.ReadFile(filepath.Join(s.repo.CommonDir, "reftable", "tables.list"))
	isKnownReftable := len(tablesList) > 0 && s.repo.objectDirectory != ""
	if !isKnownReftable || prefix == "" || !strings.HasPrefix(name, prefix) {
		return s.runForEachRef(name)
	}

	cached := s.repo.refListCache.Load()
	if cached != nil && cached.tablesList == string(tablesList) {
		return cached.refs, nil
	}

	refs, err := s.runForEachRef(prefix+"*", prefix+"*/**")
	if err != nil {
		return nil, err
	}
	s.repo.refListCache.Store(&refList{tablesList: string(tablesList), refs: refs})
	return refs, nil
}

func (s commandRefStore) runForEachRef(patterns ...string) ([]listedRef, error) {
	args := append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)"}, patterns...)
	stdout, err := captureOutput(s.repo.newOfflineCommand(context.Background(), args...))
	if err != nil {
		return nil, err
	}

	var refs []listedRef
	for line := range strings.Lines(stdout) {
		fields := strings.Fields(line)
		if len(fields) >= 2 {
			refs = append(refs, listedRef{name: fields[0], id: ID(fields[1]), isSymbolic: len(fields) > 2})
		}
	}
	return refs, nil
}

func (s commandRefStore) updateRef(name string, oldID, newID ID) error {
	ctx := context.Background()
	runUpdateRef := func(args ...string) error {
		cmd := s.repo.newOfflineCommand(ctx, append([]string{"update-ref", "--no-deref"}, args...)...)
		addConfig(cmd, "core.fsync", "reference")
		return runLockingCommand(cmd)
	}

	lockPath := s.lockPath(name)
	err := s.repo.retryWhileLocked(ctx, lockPath, func() error {
		if err := checkRefValue(s.repo.refs, name, oldID); err != nil {
			return err
		}
		if newID == "" {
			return s.repo.runWithRecoveryMarker(ctx, func() error { return runUpdateRef("-d", name, string(oldID)) })
		}
		return runUpdateRef(name, string(newID), string(oldID))
	})
	if err != nil {
		return err
	}

	// Git syncs files, but not directory entries.
	return syncDirectory(filepath.Dir(lockPath))
}

func (s commandRefStore) lockPath(name string) string {
	reftableDirectory := filepath.Join(s.repo.CommonDir, "reftable")
	if fsutil.IsDir(reftableDirectory) {
		return filepath.Join(reftableDirectory, "tables.list.lock")
	}
	return fileRefStore(s).lockPath(name)
}
