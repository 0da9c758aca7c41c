package gitstore

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

var errRefNameConflict = errors.New("conflicting ref name")

// A fileRefStore reads and writes loose refs, and reads packed-refs. The ref storage of go-git is unsuitable, because
// it ignores git's locks and loses writes.
type fileRefStore struct {
	repo *Repo
}

func (s fileRefStore) refPath(name string) string {
	return filepath.Join(s.repo.CommonDir, filepath.FromSlash(name))
}

func (s fileRefStore) lockPath(name string) string {
	return s.refPath(name) + ".lock"
}

// readRef reads the loose ref first, because git packs a ref before it removes the loose file.
func (s fileRefStore) readRef(name string) (ID, error) {
	id, err := s.readLooseRef(name)
	if !isNotExist(err) {
		return id, err
	}

	packed, err := s.repo.readPackedRefs(name)
	return packed[name], err
}

func (s fileRefStore) readLooseRef(name string) (ID, error) {
	content, err := readSmallFile(s.refPath(name))
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(content, "ref:") {
		return "", newSymbolicRefError(name)
	}

	id, ok := s.repo.format.parseID(strings.TrimSpace(content))
	if !ok {
		return "", errcode.Errorf(errcode.StoreUnavailable, "%s %w: its file is damaged", name, errInvalidRefValue).
			WithHint("delete %s, then run `dent8 sync`", s.refPath(name))
	}
	return id, nil
}

func (s fileRefStore) listRefs(prefix string) (map[string]ID, error) {
	loose := map[string]ID{}
	if err := s.collectLooseRefs(path.Dir(prefix+"x"), prefix, loose); err != nil {
		return nil, err
	}
	refs, err := s.repo.readPackedRefs(prefix)
	if err != nil {
		return nil, err
	}

	maps.Copy(refs, loose)
	maps.DeleteFunc(refs, func(_ string, id ID) bool { return id == "" })
	return refs, nil
}

// collectLooseRefs adds to refs the loose refs below directory that start with prefix. A damaged or symbolic ref gets
// the empty ID, so that it shadows a packed ref of the same name.
func (s fileRefStore) collectLooseRefs(directory, prefix string, refs map[string]ID) error {
	entries, err := os.ReadDir(s.refPath(directory))
	if err != nil && !isNotExist(err) {
		return err
	}

	for _, entry := range entries {
		name := directory + "/" + entry.Name()
		if !strings.HasPrefix(name, prefix) || validateRefName(name) != nil {
			continue
		}
		if entry.IsDir() {
			if err := s.collectLooseRefs(name, prefix, refs); err != nil {
				return err
			}
			continue
		}

		id, err := s.readLooseRef(name)
		switch {
		case err == nil, errors.Is(err, errInvalidRefValue):
			refs[name] = id
		case !isNotExist(err):
			return err
		}
	}
	return nil
}

// updateRef follows git's protocol: create the lock file, compare the old value, and rename the lock file over the
// ref. Unlike in git, the lock file is a hard link to a temporary ref that has already been synced. The ref is
// therefore locked for microseconds, never during a slow fsync that would exceed git's lock timeout, and the lock of a
// killed dent8 process is identifiable: it is the same file as the temporary ref.
func (s fileRefStore) updateRef(name string, oldID, newID ID) error {
	if newID == "" {
		return commandRefStore(s).updateRef(name, oldID, newID) // a deletion also rewrites packed-refs
	}

	updateLock, err := s.lockRefUpdates()
	if err != nil {
		return err
	}
	defer updateLock.Unlock()

	if oldID == "" {
		if err := s.prepareNewRef(name); err != nil {
			return err
		}
	}

	tempPath := s.tempRefPath(name)
	content := []byte(newID + "\n")
	if err := s.repo.writeNewFile(tempPath, content, 0o666); err != nil {
		return err
	}
	defer os.Remove(tempPath)

	lockPath := s.lockPath(name)
	err = s.repo.retryWhileLocked(context.Background(), lockPath, func() error {
		return s.createLockFile(lockPath, tempPath, content)
	})
	if err != nil {
		return err
	}

	err = checkRefValue(s, name, oldID)
	if err == nil {
		err = fsutil.Rename(lockPath, s.refPath(name))
	}
	if err != nil {
		_ = os.Remove(lockPath)
		return err
	}
	return syncDirectory(filepath.Dir(lockPath))
}

// createLockFile links lockPath to tempPath, or writes content to lockPath on a file system without hard links. It
// returns errLocked if lockPath exists.
func (s fileRefStore) createLockFile(lockPath, tempPath string, content []byte) error {
	err := s.repo.createInDirectory(filepath.Dir(lockPath), func() error { return os.Link(tempPath, lockPath) })
	if err != nil && !errors.Is(err, fs.ErrExist) {
		err = s.repo.writeNewFile(lockPath, content, 0o666)
	}
	if errors.Is(err, fs.ErrExist) {
		return errLocked
	}
	return err
}

// prepareNewRef rejects a name that conflicts with an existing ref, as refs/a/b does with refs/a. It removes an empty
// directory that deleted refs have left at the path of the new ref.
func (s fileRefStore) prepareNewRef(name string) error {
	conflicts, err := s.listRefs(name + "/")
	if err != nil {
		return err
	}
	for ancestor := path.Dir(name); ancestor != "refs"; ancestor = path.Dir(ancestor) {
		if id, _ := s.readRef(ancestor); id != "" {
			conflicts[ancestor] = id
		}
	}
	for conflict := range conflicts {
		return errcode.Errorf(errcode.StoreUnavailable, "cannot create %s while %s exists: %w",
			name, conflict, errRefNameConflict).
			WithHint("rename or delete that ref")
	}

	info, err := os.Lstat(s.refPath(name))
	if err == nil && info.IsDir() {
		return os.Remove(s.refPath(name))
	}
	return nil
}
