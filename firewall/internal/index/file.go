package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
)

// ErrCorrupt reports that the index file is unusable. Deleting the file fixes it.
var ErrCorrupt = errors.New("the index is corrupt")

// The buckets. Derived state has a bucket of its own so that one operation deletes all of it.
const (
	logBucket = iota
	foldBucket
	bucketCount
)

// checksumBytes is the length of the prefix of a stored value: the CRC-32 of the key, then that of the value.
const checksumBytes = 8

// A databaseFile is the bbolt database of an index. bbolt has no page checksums and panics on corrupt pages, so each
// record carries checksums, and each call converts a panic or a memory fault to [ErrCorrupt].
type databaseFile struct {
	db      *bbolt.DB
	readTx  *bbolt.Tx
	buckets [bucketCount]*bbolt.Bucket
}

func getBucketName(bucket int) []byte {
	return []byte([...]string{logBucket: "log", foldBucket: "fold"}[bucket])
}

// runWithRecovery calls fn, and returns [ErrCorrupt] if fn panics or causes a memory fault.
func runWithRecovery(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrCorrupt, cause)
		}
	}()
	return fn()
}

// openFile opens the database at path. The caller must own the clone's lock, so bbolt's file lock never blocks.
func openFile(path string, writable bool) (*databaseFile, error) {
	file := &databaseFile{}
	err := runWithRecovery(func() error {
		options := &bbolt.Options{ReadOnly: !writable, Timeout: time.Second, NoStatistics: true}
		db, err := bbolt.Open(path, 0o666, options)
		if _, isPathError := errors.AsType[*fs.PathError](err); isPathError {
			return err
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrCorrupt, err)
		}

		file.db = db
		return file.beginRead()
	})
	if err != nil {
		file.close()
		return nil, err
	}
	return file, nil
}

func (f *databaseFile) beginRead() error {
	tx, err := f.db.Begin(false)
	if err != nil {
		return err
	}

	f.readTx = tx
	for bucket := range f.buckets {
		f.buckets[bucket] = tx.Bucket(getBucketName(bucket))
	}
	return nil
}

func (f *databaseFile) endRead() {
	if f.readTx != nil {
		_ = f.readTx.Rollback() // a read-only transaction has no changes to lose
	}
	f.readTx = nil
	clear(f.buckets[:])
}

func (f *databaseFile) close() {
	f.endRead()
	if f.db != nil {
		_ = f.db.Close() // each commit has already synced its data
	}
}

// verifyKey checks key against the checksum in storedValue. A nil key, which marks the end of a bucket, is valid.
func verifyKey(key, storedValue []byte) error {
	if key == nil {
		return nil
	}
	if len(storedValue) < checksumBytes || binary.LittleEndian.Uint32(storedValue) != crc32.ChecksumIEEE(key) {
		return ErrCorrupt
	}
	return nil
}

// parseRecord verifies both checksums and returns a copy of the record.
func parseRecord(key, storedValue []byte) (record, error) {
	if err := verifyKey(key, storedValue); err != nil || key == nil {
		return record{}, err
	}

	value := storedValue[checksumBytes:]
	if binary.LittleEndian.Uint32(storedValue[4:]) != crc32.ChecksumIEEE(value) {
		return record{}, ErrCorrupt
	}
	return record{key: string(key), value: string(value)}, nil
}

// A cursor reads, in key order, the records whose keys start with prefix. A nil cursor is empty.
type cursor struct {
	bolt      *bbolt.Cursor
	prefix    string
	startKey  string
	isStarted bool
}

func (f *databaseFile) newCursor(prefix, startKey string) *cursor {
	if f == nil || f.buckets[selectBucket(prefix)] == nil {
		return nil
	}
	return &cursor{bolt: f.buckets[selectBucket(prefix)].Cursor(), prefix: prefix, startKey: startKey}
}

// readNext returns the next record, or a record with an empty key at the end.
func (c *cursor) readNext() (next record, err error) {
	if c == nil {
		return record{}, nil
	}

	err = runWithRecovery(func() (err error) {
		isFirst := !c.isStarted
		c.isStarted = true

		var key, value []byte
		if isFirst {
			key, value = c.bolt.Seek([]byte(c.startKey))
		} else {
			key, value = c.bolt.Next()
		}

		hasPrefix := len(key) >= len(c.prefix) && string(key[:len(c.prefix)]) == c.prefix
		if hasPrefix {
			next, err = parseRecord(key, value)
			return err
		}

		// A corrupt key is indistinguishable from a missing one, except that it is adjacent to the cursor.
		if err := verifyKey(key, value); err != nil || !isFirst {
			return err
		}
		return verifyKey(c.bolt.Prev())
	})
	return next, err
}

// writeRecords stores sorted records durably, after deleting the fold bucket if dropFold is set. A large write uses
// several transactions to limit memory. The first deletes the metadata and the last writes it, so an interrupted write
// leaves a file that opens as empty.
func (f *databaseFile) writeRecords(records []record, dropFold bool) error {
	const maxTransactionBytes = 4 << 20

	f.endRead()
	return runWithRecovery(func() error {
		for isFirst := true; len(records) > 0; isFirst = false {
			recordCount := 0
			byteCount := 0
			for recordCount < len(records) && byteCount < maxTransactionBytes {
				byteCount += len(records[recordCount].key) + len(records[recordCount].value)
				recordCount++
			}

			batch := records[:recordCount:recordCount]
			records = records[recordCount:]
			if isFirst && len(records) > 0 {
				batch = append(batch, record{key: metadataKey})
			}

			err := f.db.Update(func(tx *bbolt.Tx) error {
				return putRecords(tx, batch, byteCount, isFirst && dropFold)
			})
			if err != nil {
				return err
			}
		}
		return f.beginRead()
	})
}

// putRecords writes records, whose keys and values total byteCount bytes, in tx.
func putRecords(tx *bbolt.Tx, records []record, byteCount int, dropFold bool) (err error) {
	const bulkRecordCount = 1000

	if dropFold && tx.Bucket(getBucketName(foldBucket)) != nil {
		if err := tx.DeleteBucket(getBucketName(foldBucket)); err != nil {
			return err
		}
	}

	var buckets [bucketCount]*bbolt.Bucket
	for i := range buckets {
		buckets[i], err = tx.CreateBucketIfNotExists(getBucketName(i))
		if err != nil {
			return err
		}
		if len(records) > bulkRecordCount {
			buckets[i].FillPercent = 0.9
		}
	}

	buffer := make([]byte, 0, byteCount+checksumBytes*len(records))
	for _, r := range records {
		keyStart := len(buffer)
		buffer = append(buffer, r.key...)
		valueStart := len(buffer)
		buffer = append(buffer, make([]byte, checksumBytes)...)
		buffer = append(buffer, r.value...)

		key := buffer[keyStart:valueStart]
		storedValue := buffer[valueStart:]
		binary.LittleEndian.PutUint32(storedValue, crc32.ChecksumIEEE(key))
		binary.LittleEndian.PutUint32(storedValue[4:], crc32.ChecksumIEEE(storedValue[checksumBytes:]))

		bucket := buckets[selectBucket(r.key)]
		if r.value == "" {
			err = bucket.Delete(key)
		} else {
			err = bucket.Put(key, storedValue)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
