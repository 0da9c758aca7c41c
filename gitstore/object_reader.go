package gitstore

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
)

// Errors of [ObjectReader.Read]. The reader remains usable after either.
var (
	ErrObjectMissing  = errors.New("the object is missing or unreadable")
	ErrObjectTooLarge = errors.New("the object exceeds the size limit")
)

// An Object is a git object of any type.
type Object struct {
	ID   ID
	Type string // "blob", "tree", "commit" or "tag"
	Data []byte
}

// An ObjectReader reads objects through one `git cat-file --batch` process, which the first read starts. It does not
// verify their hashes, and is not safe for concurrent use.
type ObjectReader struct {
	format  objectFormat
	process *BatchProcess
}

// NewObjectReader returns an ObjectReader. The caller must close it.
func (r *Repo) NewObjectReader(options BatchOptions) *ObjectReader {
	return &ObjectReader{format: r.format, process: r.NewBatchProcess(options, "cat-file", "--batch")}
}

// Read returns the object that name identifies in git's revision syntax. It returns [ErrObjectMissing] if name does
// not resolve, and [ErrObjectTooLarge] if the object has more than maxBytes bytes.
func (o *ObjectReader) Read(ctx context.Context, name string, maxBytes int) (Object, error) {
	if strings.ContainsAny(name, "\r\n") {
		return Object{}, ErrObjectMissing
	}
	response, err := o.process.Send(ctx, name)
	if err != nil {
		return Object{}, err
	}

	header, err := o.format.readBatchHeader(response)
	if errors.Is(err, ErrObjectMissing) {
		return Object{}, err
	}
	if err != nil {
		return Object{}, o.process.Abort(err)
	}
	if header.size > int64(maxBytes) {
		o.process.Close() // a restart is faster than discarding the content
		return Object{}, ErrObjectTooLarge
	}

	data := make([]byte, header.size+1) // a newline follows the content
	if _, err := io.ReadFull(response, data); err != nil {
		return Object{}, o.process.Abort(err)
	}
	return Object{ID: header.id, Type: header.objectType, Data: data[:header.size]}, nil
}

// Close stops the git process.
func (o *ObjectReader) Close() {
	o.process.Close()
}

// An objectHeader describes the content that follows it in a loose object or in the output of git cat-file.
type objectHeader struct {
	id         ID
	objectType string
	size       int64
}

// readBatchHeader reads the line "ID TYPE SIZE" of git cat-file --batch. It returns [ErrObjectMissing] for any other
// line, and an unwrapped [io.EOF] at the end of the output.
func (f objectFormat) readBatchHeader(response *bufio.Reader) (objectHeader, error) {
	line, err := response.ReadString('\n')
	if err != nil {
		return objectHeader{}, err
	}

	name, typeAndSize, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	id, ok := f.parseID(name)
	if !ok {
		return objectHeader{}, ErrObjectMissing
	}
	return parseObjectHeader(id, typeAndSize)
}

// parseObjectHeader parses "TYPE SIZE". It returns [ErrObjectMissing] for any other text.
func parseObjectHeader(id ID, typeAndSize string) (objectHeader, error) {
	objectType, sizeText, _ := strings.Cut(typeAndSize, " ")
	size, err := strconv.ParseUint(sizeText, 10, 63)
	if err != nil {
		return objectHeader{}, ErrObjectMissing
	}
	return objectHeader{id: id, objectType: objectType, size: int64(size)}, nil
}
