// Package index caches the fold of the log, so that the cost of a read is proportional to the facts returned, and the
// cost of an update to the new commits.
//
// An index contains only data derived from the commits, and may be deleted at any time. [Index.Ingest] is the only way
// to add commits; it verifies every commit and checks the authorization of every event. Ingesting a history
// incrementally gives the same index as ingesting it at once.
//
// The package does no locking. Reads return no errors: once corruption is detected they return empty results, so check
// [Index.Err] before using a result.
package index

import (
	"errors"
	"io/fs"
	"os"

	"dent8/firewall/ledger"
	"dent8/firewall/search"
	"dent8/gitstore"
	"dent8/identity"
)

// schemaVersion must change with any record layout, and with any rule whose result is stored, such as credential
// detection.
const schemaVersion = 6<<8 | search.AnalyzerVersion

// metadata identifies the log and the commits that an index was built from.
type metadata struct {
	version int
	logID   gitstore.ID
	// heads are the commits without indexed children. A saved index has one.
	heads       []gitstore.ID
	commitCount identity.Position
}

// An Index is a set of commits that includes all their ancestors, and the fold of their events.
type Index struct {
	// Trust is the fold of the trust events.
	Trust *identity.Trust
	// Audit, if set, is called for each valid event that references a fact that it may not change.
	Audit func(Finding)
	// Progress, if set, is called periodically with the number of commits read.
	Progress func(commitCount int)

	tables   tableSet
	metadata metadata
	reader   *ledger.Reader
}

// New returns an empty in-memory index.
func New(logID gitstore.ID) *Index {
	return &Index{
		Trust:    identity.Fold(nil),
		metadata: metadata{version: schemaVersion, logID: logID},
		reader:   &ledger.Reader{Log: logID},
	}
}

// Open opens the index at path. If the file is missing, corrupt, of another version or of another log, Open returns an
// empty index, and replaces the file if writable is set.
func Open(path string, logID gitstore.ID, writable bool) (*Index, error) {
	file, err := openFile(path, writable)
	isReplaceable := errors.Is(err, ErrCorrupt) || errors.Is(err, fs.ErrPermission)
	if err != nil && writable && !isReplaceable {
		return nil, err
	}
	if err == nil {
		if ix := loadIndex(file, logID); ix != nil {
			return ix, nil
		}
		file.close()
	}

	ix := New(logID)
	if !writable {
		return ix, nil
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ix.tables.file, err = openFile(path, true)
	return ix, err
}

// loadIndex returns the index in file, or nil if file is corrupt, of another version or of another log.
func loadIndex(file *databaseFile, logID gitstore.ID) *Index {
	ix := New(logID)
	ix.tables.file = file

	stored := decode(ix.tables.get(metadataKey), &metadata{}, (*codec).codeMetadata)
	if stored.version != schemaVersion || stored.logID != logID {
		return nil
	}

	trustEvents := decode(ix.tables.get(validTrustKey), new([]*identity.Event), (*codec).codeTrustEvents)
	if ix.Err() != nil {
		return nil
	}
	ix.metadata = *stored
	ix.Trust = identity.Fold(*trustEvents)
	return ix
}

// Err returns the first error of a read or a save, or nil.
func (ix *Index) Err() error { return ix.tables.err }

// Save writes the ingested commits to the file of a writable index. It does nothing for an in-memory index.
func (ix *Index) Save() error {
	if ix.Err() != nil || len(ix.tables.published) == 0 || ix.tables.file == nil {
		return ix.Err()
	}

	ix.tables.put(metadataKey, encode(&ix.metadata, (*codec).codeMetadata))
	ix.tables.publishStaged()
	return ix.tables.savePublished()
}

// Close closes the file without saving.
func (ix *Index) Close() {
	if ix.tables.file != nil {
		ix.tables.file.close()
		ix.tables.file = nil
	}
}
