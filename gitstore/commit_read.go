package gitstore

import (
	"bufio"
	"compress/zlib"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
)

// A DamagedError identifies a commit that is missing, corrupt or altered.
type DamagedError struct {
	ID  ID
	Err error // the cause
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("commit %s is damaged: %v", e.ID, e.Err)
}

func (e *DamagedError) Unwrap() error {
	return e.Err
}

// HasCommit reports whether the repository contains the commit id.
func (r *Repo) HasCommit(ctx context.Context, id ID) bool {
	if r.format.validateIDs(id) != nil {
		return false
	}
	if _, err := r.readLooseCommit(id, 0); err == nil {
		return true
	}

	objectType, err := captureOutput(r.newOfflineCommand(ctx, "cat-file", "-t", string(id)))
	return err == nil && objectType == "commit"
}

// readLooseCommit fails for both packed and damaged commits. The caller distinguishes them by running git.
func (r *Repo) readLooseCommit(id ID, maxBytes int) (*Commit, error) {
	const headerBufferBytes = 64

	if r.objectDirectory == "" {
		return nil, errors.ErrUnsupported
	}
	file, err := openNonblocking(r.looseObjectPath(id))
	if err != nil {
		return nil, err
	}
	defer file.Close()

	decompressor, err := zlib.NewReader(file)
	if err != nil {
		return nil, err
	}
	content := bufio.NewReaderSize(decompressor, headerBufferBytes)
	rawHeader, err := content.ReadSlice(0)
	if err != nil {
		return nil, err
	}
	header, err := parseObjectHeader(id, string(rawHeader[:len(rawHeader)-1]))
	if err != nil {
		return nil, err
	}

	commit, err := r.format.readCommit(header, content, maxBytes)
	if err != nil {
		return nil, err
	}
	if _, err := content.ReadByte(); !errors.Is(err, io.EOF) {
		return nil, errors.New("the object file has trailing data")
	}
	return commit, nil
}

// readBatchCommit reads the next commit from the output of git cat-file --batch. It returns an unwrapped [io.EOF] at
// the end of the output.
func (f objectFormat) readBatchCommit(response *bufio.Reader, maxBytes int) (*Commit, error) {
	header, err := f.readBatchHeader(response)
	if err != nil {
		return nil, err
	}
	commit, err := f.readCommit(header, response, maxBytes)
	if err != nil {
		return nil, err
	}

	_, err = response.Discard(len("\n"))
	return commit, err
}

// readCommit reads the content that header describes and verifies its hash. A commit of more than maxBytes bytes is
// streamed and returned as [Commit.Oversized].
func (f objectFormat) readCommit(header objectHeader, content io.Reader, maxBytes int) (*Commit, error) {
	if header.objectType != "commit" {
		return nil, fmt.Errorf("the object is a %.20s, not a commit", header.objectType)
	}

	var (
		commit   *Commit
		parseErr error
	)
	digest := f.newCommitHash(header.size)
	if header.size > int64(maxBytes) {
		commit, parseErr = f.parseOversizedCommit(header.id, io.TeeReader(io.LimitReader(content, header.size), digest))
	} else {
		raw := make([]byte, header.size)
		if _, err := io.ReadFull(content, raw); err != nil {
			return nil, err
		}
		digest.Write(raw)
		commit, parseErr = f.parseCommit(header.id, raw)
	}

	if ID(hex.EncodeToString(digest.Sum(nil))) != header.id {
		return nil, errors.New("the content does not match the object ID")
	}
	return commit, parseErr
}
