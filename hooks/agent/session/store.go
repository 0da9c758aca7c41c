package session

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

const (
	// Directory contains the records, in the clone's state.
	Directory = "sessions"
	// Retention is the time after its last event at which a record expires.
	Retention = 7 * 24 * time.Hour

	recordSuffix   = ".json"
	lockSuffix     = ".lock"
	maxRecordCount = 500
	maxRecordBytes = 16 << 20
	// lockTimeout exceeds the time for which another hook of the session may submit proposals.
	lockTimeout = 4 * time.Second
)

// A Session is a record that is locked against the other hooks of its agent session. The zero value stores nothing.
type Session struct {
	Record
	// IsNew is true if no valid record was stored.
	IsNew bool

	file *os.File
	lock *fsutil.FileLock
}

// Open locks and reads the record of the agent that key identifies. The caller must call [Session.Close].
func Open(ctx context.Context, repo *gitstore.Repo, key string) (*Session, error) {
	stateDirectory := state.ForRepo(repo)
	name := Directory + "/" + primitive.Sum(key).String()[:32]
	lock, err := stateDirectory.Lock(ctx, name+lockSuffix, true, lockTimeout)
	if err != nil {
		return nil, fmt.Errorf("lock the session record: %w", err)
	}

	path := stateDirectory.Path(name + recordSuffix)
	if info, err := os.Stat(path); err != nil || isExpired(info) {
		_ = os.Remove(path) // fails if the session is new
		removeExpiredRecords(filepath.Dir(path))
	}

	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, repo.AdjustSharedMode(0o644))
	if err != nil {
		lock.Unlock()
		return nil, fmt.Errorf("open the session record: %w", err)
	}

	opened := &Session{file: file, lock: lock}
	if json.UnmarshalRead(io.LimitReader(file, maxRecordBytes), &opened.Record) != nil {
		opened.Record = Record{}
		opened.IsNew = true
	}
	return opened, nil
}

// Close stores the record and releases the lock. The file is overwritten in place, because a durable replacement would
// take longer than the rest of a hook.
func (s *Session) Close() error {
	if s.file == nil {
		return nil
	}
	defer s.lock.Unlock()

	content, err := json.Marshal(&s.Record, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = s.file.WriteAt(content, 0)
	}
	if err == nil {
		err = s.file.Truncate(int64(len(content)))
	}
	if err = errors.Join(err, s.file.Close()); err != nil {
		return fmt.Errorf("store the session record: %w", err)
	}
	return nil
}

func isExpired(record os.FileInfo) bool { return time.Since(record.ModTime()) > Retention }

// removeExpiredRecords removes the records in directory that are older than Retention, and the oldest beyond
// maxRecordCount. It ignores errors, because the next new session retries.
func removeExpiredRecords(directory string) {
	entries, _ := os.ReadDir(directory)

	var records []os.FileInfo
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), recordSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			records = append(records, info)
		}
	}
	slices.SortFunc(records, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })

	for index, info := range records {
		if index >= maxRecordCount || isExpired(info) {
			stem := filepath.Join(directory, strings.TrimSuffix(info.Name(), recordSuffix))
			_ = os.Remove(stem + lockSuffix)
			_ = os.Remove(stem + recordSuffix)
		}
	}
}
