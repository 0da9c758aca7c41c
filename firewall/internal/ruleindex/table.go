package ruleindex

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// ErrCorrupt reports that the cache file is damaged. [Rebuild] replaces it.
var ErrCorrupt = errors.New("the rule cache is corrupt")

const (
	recordsPerBucket = 4
	// wordBytes is the size of a count, a length, an offset and a checksum.
	wordBytes = 4
)

// A table is an immutable hash table. It is replaced by a rename, so unlike a bbolt file it needs no lock, and it can
// be read from memory if the repository is read-only.
//
// The encoding is the bucket count n, then n+1 offsets, then n buckets. A bucket is a list of length-prefixed keys and
// values, followed by a CRC-32 that also covers the bucket's index and n.
type table struct {
	data        *io.SectionReader
	bucketCount uint32
}

type record struct {
	key   string
	value []byte
}

func encodeTable(records []record) []byte {
	bucketCount := uint32(len(records)/recordsPerBucket + 1)
	buckets := make([][]record, bucketCount)
	size := wordBytes * (2*len(buckets) + 2)
	for _, r := range records {
		index := selectBucket(r.key, bucketCount)
		buckets[index] = append(buckets[index], r)
		size += 2*wordBytes + len(r.key) + len(r.value)
	}

	data := make([]byte, wordBytes*(bucketCount+2), size)
	binary.LittleEndian.PutUint32(data, bucketCount)
	for index, bucket := range buckets {
		start := len(data)
		binary.LittleEndian.PutUint32(data[wordBytes*(index+1):], uint32(start))
		for _, r := range bucket {
			data = append(binary.LittleEndian.AppendUint32(data, uint32(len(r.key))), r.key...)
			data = append(binary.LittleEndian.AppendUint32(data, uint32(len(r.value))), r.value...)
		}
		data = binary.LittleEndian.AppendUint32(data, computeChecksum(data[start:], uint32(index), bucketCount))
	}
	binary.LittleEndian.PutUint32(data[wordBytes*(bucketCount+1):], uint32(len(data)))
	return data
}

func selectBucket(key string, bucketCount uint32) uint32 {
	return crc32.ChecksumIEEE([]byte(key)) % bucketCount
}

// computeChecksum returns a value that is never zero for empty content, so a zero-filled range is not a valid bucket.
func computeChecksum(content []byte, index, bucketCount uint32) uint32 {
	return crc32.Update(index+bucketCount, crc32.IEEETable, content)
}

func openTable(data *io.SectionReader) (*table, error) {
	t := &table{data: data}
	header, err := t.readRange(0, wordBytes)
	if err != nil {
		return nil, err
	}

	t.bucketCount = binary.LittleEndian.Uint32(header)
	if t.bucketCount == 0 {
		return nil, ErrCorrupt
	}
	return t, nil
}

func (t *table) readRange(start, end int64) ([]byte, error) {
	if start+wordBytes > end || end > t.data.Size() {
		return nil, ErrCorrupt
	}

	content := make([]byte, end-start)
	if _, err := io.ReadFull(io.NewSectionReader(t.data, start, end-start), content); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return content, nil
}

// readValue returns the value of key, or nil if the table has no such key.
func (t *table) readValue(key string) ([]byte, error) {
	index := selectBucket(key, t.bucketCount)
	position := wordBytes * (int64(index) + 1)
	offsets, err := t.readRange(position, position+2*wordBytes)
	if err != nil {
		return nil, err
	}

	start := binary.LittleEndian.Uint32(offsets)
	end := binary.LittleEndian.Uint32(offsets[wordBytes:])
	bucket, err := t.readRange(int64(start), int64(end))
	if err != nil {
		return nil, err
	}

	content := bucket[:len(bucket)-wordBytes]
	if binary.LittleEndian.Uint32(bucket[len(content):]) != computeChecksum(content, index, t.bucketCount) {
		return nil, ErrCorrupt
	}

	for len(content) > 0 {
		storedKey, afterKey, hasKey := cutField(content)
		value, afterValue, hasValue := cutField(afterKey)
		if !hasKey || !hasValue {
			return nil, ErrCorrupt
		}
		if string(storedKey) == key {
			return slices.Clip(value), nil
		}
		content = afterValue
	}
	return nil, nil
}

// cutField splits content after its first length-prefixed field.
func cutField(content []byte) (field, rest []byte, ok bool) {
	if len(content) < wordBytes {
		return nil, nil, false
	}

	end := wordBytes + int64(binary.LittleEndian.Uint32(content))
	if end > int64(len(content)) {
		return nil, nil, false
	}
	return content[wordBytes:end], content[end:], true
}
