package index

import (
	"encoding/binary"
	"sync"

	"dent8/internal/primitive"
)

// A codec encodes or decodes a record, so that each layout is defined once for both directions. It replaces JSON or
// gob because a pack decodes every open fact: that costs one allocation per fact, since decoded strings are slices of
// the record.
type codec struct {
	isDecoding bool
	output     []byte
	input      string
}

// codecPool avoids allocating a codec and a buffer per record.
var codecPool = sync.Pool{New: func() any { return new(codec) }}

func encode[T any](value *T, layout func(*codec, *T)) string {
	c := codecPool.Get().(*codec)
	defer codecPool.Put(c)

	c.isDecoding = false
	c.output = c.output[:0]
	layout(c, value)
	return string(c.output)
}

// decode decodes data, whose checksum has been verified, into value and returns value.
func decode[T any](data string, value *T, layout func(*codec, *T)) *T {
	c := codecPool.Get().(*codec)
	c.isDecoding = true
	c.input = data
	layout(c, value)
	codecPool.Put(c)
	return value
}

// readBytes consumes up to count bytes of the input.
func (c *codec) readBytes(count int) string {
	count = min(max(count, 0), len(c.input))
	data := c.input[:count]
	c.input = c.input[count:]
	return data
}

// codeNumber encodes or decodes number as a varint.
func codeNumber[N ~int | ~int64 | ~uint8 | ~uint32](c *codec, number *N) {
	if !c.isDecoding {
		c.output = binary.AppendUvarint(c.output, uint64(*number))
		return
	}

	var value uint64
	for shift := 0; c.input != ""; shift += 7 {
		b := c.input[0]
		c.input = c.input[1:]
		value |= uint64(b&0x7f) << shift
		if b < 0x80 {
			break
		}
	}
	*number = N(value)
}

// codeLength encodes and returns length, or ignores it and returns the decoded length.
func (c *codec) codeLength(length int) int {
	if c.isDecoding && c.input != "" && c.input[0] < 0x80 { // fast path: most lengths fit in one byte
		length = int(c.input[0])
		c.input = c.input[1:]
		return length
	}

	codeNumber(c, &length)
	return length
}

// codeBool encodes and returns value, or ignores it and returns the decoded value.
func (c *codec) codeBool(value bool) bool {
	if value {
		return c.codeLength(1) == 1
	}
	return c.codeLength(0) == 1
}

func codeString[S ~string](c *codec, value *S) {
	length := c.codeLength(len(*value))
	if c.isDecoding {
		*value = S(c.readBytes(length))
		return
	}
	c.output = append(c.output, *value...)
}

func (c *codec) codeStrings(values ...*string) {
	for _, value := range values {
		codeString(c, value)
	}
}

// codeHash encodes or decodes hash. The zero hash occupies one byte.
func (c *codec) codeHash(hash *primitive.Hash) {
	isPresent := c.codeBool(!c.isDecoding && !hash.IsZero())
	if !isPresent {
		return
	}

	if c.isDecoding {
		copy(hash[:], c.readBytes(len(hash)))
		return
	}
	c.output = append(c.output, hash[:]...)
}

func codeList[L ~[]T, T any](c *codec, items *L, layout func(*codec, *T)) {
	length := c.codeLength(len(*items))
	if c.isDecoding && length > 0 {
		*items = make(L, min(length, len(c.input)))
	}
	for i := range *items {
		layout(c, &(*items)[i])
	}
}

// codePointer encodes the value that *pointer refers to, or decodes into a new value.
func codePointer[T any](c *codec, pointer **T, layout func(*codec, *T)) {
	if c.isDecoding {
		*pointer = new(T)
	}
	layout(c, *pointer)
}
