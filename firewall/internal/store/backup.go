package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"dent8/gitstore"
	"dent8/internal/primitive"
)

const (
	// backupDirectory is in the clone's state. It contains one git bundle, named after its tip, for each log that
	// the clone has left. No form of `git push` can send a bundle.
	backupDirectory = "backups"
	backupSuffix    = ".bundle"
	// legacyBackupRefs is the prefix of the refs in which release 0.1 kept backups.
	legacyBackupRefs = "refs/dent8-backup/"
)

// BackupDirectory returns the path of the directory that contains the backups.
func (s *Store) BackupDirectory() string { return s.ws.State.Path(backupDirectory) }

// writeBackup saves the history of tip as a bundle. It returns an error wrapping [gitstore.ErrIncomplete] if objects
// of that history are missing or corrupt.
func (s *Store) writeBackup(ctx context.Context, tip gitstore.ID) error {
	name := path.Join(backupDirectory, string(tip)+backupSuffix)
	bundle, err := s.ws.Repo.CreateBundle(ctx, Ref, tip)
	if err == nil {
		err = s.ws.State.Write(name, bundle)
	}
	if err != nil {
		return fmt.Errorf("back up the log at %s: %w", tip.Short(), err)
	}

	s.ws.Warnf("the previous log is saved as %s", s.ws.State.Path(name))
	return nil
}

// backUpReplacedLog saves a log that the ref is about to leave. Corruption of that log does not prevent the move.
func (s *Store) backUpReplacedLog(ctx context.Context, tip gitstore.ID) error {
	err := s.writeBackup(ctx, tip)
	if errors.Is(err, gitstore.ErrIncomplete) {
		s.ws.Warnf("%v", err)
		return nil
	}
	return err
}

// ListBackupTips returns the tips of the backups.
func (s *Store) ListBackupTips() []gitstore.ID {
	entries, _ := os.ReadDir(s.BackupDirectory()) // a missing directory means no backups
	var tips []gitstore.ID
	for _, entry := range entries {
		if tip, ok := strings.CutSuffix(entry.Name(), backupSuffix); ok && primitive.IsCommitID(tip) {
			tips = append(tips, gitstore.ID(tip))
		}
	}
	return tips
}

// MigrateLegacyBackups converts each backup ref to a bundle and deletes the ref, which `git push --mirror` would send.
func (s *Store) MigrateLegacyBackups(ctx context.Context) {
	refs, err := s.ws.Repo.ListRefs(legacyBackupRefs)
	if err != nil {
		s.ws.Warnf("list %s: %v", legacyBackupRefs, err)
	}

	for name, tip := range refs {
		err := s.writeBackup(ctx, tip)
		if err == nil {
			err = s.ws.Repo.UpdateRef(name, tip, "")
		}
		if err != nil {
			s.ws.Warnf("%s was not converted to a bundle: %v", name, err)
		}
	}
}
