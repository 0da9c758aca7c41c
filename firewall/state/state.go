// Package state manages dent8's directory in the git common directory: the clone-local state, as one small file per
// item, and the locks that protect it.
//
// The files are neither shared nor signed, and any process of the same user can modify them.
package state

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"dent8/gitstore"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

// The names of the files and subdirectories.
const (
	Log       = "log"       // the ID of the log that this clone joined
	Tip       = "tip"       // the latest tip of the local ref
	Foreign   = "foreign"   // fetched tips that belong to another log
	Rollback  = "rollback"  // a repaired loss of commits, until `dent8 verify` reports it
	Seal      = "seal"      // the secret that identifies this clone's events
	Verdicts  = "verdicts"  // the scanners' verdicts on facts from other clones
	Citations = "citations" // cached results of checking citations
	Inbox     = "inbox.jsonl"
	Index     = "index.db"
	Rules     = "rules.cache" // the index of the instruction files, one for each work tree
	AgentKey  = "agent.key"
	Config    = "config.toml"
	Remotes   = "remotes" // a directory: the latest known tip of each remote
	Claims    = "claims"  // a directory: the progress of each claimed queue file

	UserScanners = "user-scanners" // a directory: the ID of each user's scanner
)

// RemoteTipFile returns the name of the file that stores the latest known tip of a remote.
func RemoteTipFile(remoteName string) string { return Remotes + "/" + url.QueryEscape(remoteName) }

// A Dir is the state directory of one clone. It is created on the first write.
type Dir struct{ repo *gitstore.Repo }

// ForRepo returns the state directory of repo.
func ForRepo(repo *gitstore.Repo) Dir { return Dir{repo: repo} }

// Path returns the path of the file name.
func (d Dir) Path(name string) string {
	return filepath.Join(d.repo.CommonDir, "dent8", filepath.FromSlash(name))
}

// WorkTreePath returns the path of the file name for the current work tree. For a linked work tree it is in that
// work tree's git directory, so git removes it with the work tree.
func (d Dir) WorkTreePath(name string) string {
	return filepath.Join(d.repo.GitDir, "dent8", name)
}

// WriteForWorkTree atomically replaces the file at [Dir.WorkTreePath].
func (d Dir) WriteForWorkTree(name string, content []byte) error {
	path := d.WorkTreePath(name)
	if err := d.createDirectories(filepath.Dir(path)); err != nil {
		return err
	}
	return fsutil.WriteFile(path, content, d.repo.AdjustSharedMode(0o644))
}

// Read returns the content of the file name, or "" if it does not exist.
func (d Dir) Read(name string) (string, error) {
	data, err := os.ReadFile(d.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// ReadID returns the commit ID in the file name, or "" if the file is unreadable or contains anything else.
func (d Dir) ReadID(name string) gitstore.ID {
	content, _ := d.Read(name) // every stored ID can be recovered from the repository
	id := strings.TrimSpace(content)
	if !primitive.IsCommitID(id) {
		return ""
	}
	return gitstore.ID(id)
}

// WriteID stores id in the file name, unless the file already contains it.
func (d Dir) WriteID(name string, id gitstore.ID) error {
	if d.ReadID(name) == id {
		return nil
	}
	return d.Write(name, string(id)+"\n")
}

// Write replaces the file name atomically and durably.
func (d Dir) Write(name, content string) error {
	if err := d.CreateParents(name); err != nil {
		return err
	}
	return fsutil.WriteFile(d.Path(name), []byte(content), d.repo.AdjustSharedMode(0o644))
}

// RecordTip overwrites the [Tip] file without a rename or an fsync. The ref is already durable, so a crash can only
// leave an earlier tip, which is still a valid lower bound.
func (d Dir) RecordTip(tip gitstore.ID) error {
	file, err := os.OpenFile(d.Path(Tip), os.O_WRONLY, 0)
	if err != nil {
		return d.WriteID(Tip, tip)
	}

	_, err = file.WriteString(string(tip) + "\n")
	return errors.Join(err, file.Close())
}

// Remove deletes files and directories. It ignores names that do not exist.
func (d Dir) Remove(names ...string) error {
	var err error
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(d.Path(name)))
	}
	return err
}

// CreateParents creates the state directory and the parent directory of the file name.
func (d Dir) CreateParents(name string) error {
	return d.createDirectories(d.Path(""), filepath.Dir(d.Path(name)))
}

func (d Dir) createDirectories(directories ...string) error {
	for _, directory := range directories {
		err := os.Mkdir(directory, 0o777)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return err
		}

		if err := d.repo.ApplySharedPermissions(directory); err != nil {
			return err
		}
	}
	return nil
}
