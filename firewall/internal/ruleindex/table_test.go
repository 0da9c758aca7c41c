package ruleindex

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
)

func readFromEncoded(encoded []byte, key string) ([]byte, error) {
	t, err := openTable(io.NewSectionReader(bytes.NewReader(encoded), 0, int64(len(encoded))))
	if err != nil {
		return nil, err
	}
	return t.readValue(key)
}

func TestDamagedTableNeverReturnsAWrongValue(t *testing.T) {
	var records []record
	for index := range 20 {
		records = append(records, record{key: fmt.Sprint("key", index), value: fmt.Append(nil, "value", index)})
	}
	encoded := encodeTable(records)
	records = append(records, record{key: "missing"})

	for _, r := range records {
		if value, err := readFromEncoded(encoded, r.key); err != nil || !bytes.Equal(value, r.value) {
			t.Fatalf("%s is %q, %v; expected %q", r.key, value, err, r.value)
		}
	}

	for offset := range encoded {
		flipped := bytes.Clone(encoded)
		flipped[offset] ^= 1 << (offset % 8)
		zeroFilled := bytes.Clone(encoded)
		clear(zeroFilled[offset:])

		for _, damaged := range [][]byte{flipped, zeroFilled, encoded[:offset]} {
			for _, r := range records {
				value, err := readFromEncoded(damaged, r.key)
				isCorrect := err == nil && bytes.Equal(value, r.value)
				if !isCorrect && !errors.Is(err, ErrCorrupt) {
					t.Fatalf("offset %d: %s is %q, %v; expected %q or ErrCorrupt", offset, r.key, value, err, r.value)
				}
			}
		}
	}
}
