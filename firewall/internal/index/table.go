package index

import (
	"iter"
	"slices"
	"strings"
)

// A record is a key and its value. Writing an empty value deletes the key.
type record struct {
	key   string
	value string
}

func compareKeys(a, b record) int { return strings.Compare(a.key, b.key) }

// A tableSet is the database file with an in-memory overlay. A change is staged, then published, which makes it visible
// to reads, and optionally saved. Writes, read-only repositories, dry runs and audits therefore share one code path.
type tableSet struct {
	file          *databaseFile
	staged        []record
	published     []record // sorted by key, without duplicates
	isFoldDropped bool
	// err is the first error of a read or a save. Later reads return no records.
	err error
}

// put stages a record. A key may be staged at most once between calls of publishStaged.
func (t *tableSet) put(key, value string) {
	t.staged = append(t.staged, record{key: key, value: value})
}

// publishStaged merges the staged records into the overlay.
func (t *tableSet) publishStaged() {
	if len(t.staged) == 0 {
		return
	}

	staged := t.staged
	t.staged = nil
	slices.SortFunc(staged, compareKeys)

	remaining := t.published
	if len(remaining) == 0 {
		t.published = staged
		return
	}

	merged := make([]record, 0, len(remaining)+len(staged))
	for _, r := range staged {
		precedingCount, isReplacement := slices.BinarySearchFunc(remaining, r, compareKeys)
		merged = append(merged, remaining[:precedingCount]...)
		merged = append(merged, r)
		remaining = remaining[precedingCount:]
		if isReplacement {
			remaining = remaining[1:]
		}
	}
	t.published = append(merged, remaining...)
}

// savePublished moves the overlay to the file.
func (t *tableSet) savePublished() error {
	t.err = t.file.writeRecords(t.published, t.isFoldDropped)
	if t.err != nil {
		return t.err
	}

	t.published = nil
	t.isFoldDropped = false
	return nil
}

// dropFold deletes the fold tables from the overlay, and hides those in the file until savePublished deletes them.
func (t *tableSet) dropFold() {
	t.isFoldDropped = true
	t.published = slices.DeleteFunc(t.published, func(r record) bool { return selectBucket(r.key) == foldBucket })
}

// get returns the value of the first record whose key starts with key, or "".
func (t *tableSet) get(key string) string {
	for r := range t.scanFrom(key, key) {
		return r.value
	}
	return ""
}

// scanPrefix yields, in key order, the records whose keys start with prefix.
func (t *tableSet) scanPrefix(prefix string) iter.Seq[record] { return t.scanFrom(prefix, prefix) }

// scanFrom is like scanPrefix, but skips the keys before startKey.
func (t *tableSet) scanFrom(prefix, startKey string) iter.Seq[record] {
	return func(yield func(record) bool) {
		start, _ := slices.BinarySearchFunc(t.published, record{key: startKey}, compareKeys)
		overlay := t.published[start:]

		var fileCursor *cursor
		if !t.isFoldDropped || selectBucket(prefix) == logBucket {
			fileCursor = t.file.newCursor(prefix, startKey)
		}

		for t.err == nil {
			stored, err := fileCursor.readNext()
			if err != nil {
				t.err = err
				return
			}
			isEndOfFile := stored.key == ""

			// Yield the overlay's records up to and including the stored key.
			isOverridden := false
			for len(overlay) > 0 && strings.HasPrefix(overlay[0].key, prefix) {
				changed := overlay[0]
				if !isEndOfFile && changed.key > stored.key {
					break
				}

				overlay = overlay[1:]
				isOverridden = changed.key == stored.key
				if changed.value != "" && !yield(changed) {
					return
				}
			}

			if isEndOfFile {
				return
			}
			if !isOverridden && !yield(stored) {
				return
			}
		}
	}
}
