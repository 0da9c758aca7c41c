package gitstore

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	pool "github.com/go-git/go-git/v5/utils/sync"

	"dent8/internal/fsutil"
)

// minPackObjects is the object count at which a pack, which costs one process, is cheaper than two fsync calls for
// each loose object.
const minPackObjects = 16

var errCommitModified = errors.New("the commit was modified after it was built")

// A pendingObject is an object to be written.
type pendingObject struct {
	id         ID
	objectType plumbing.ObjectType
	content    []byte
}

// StoreCommits durably writes commits that [Repo.BuildCommit] returned. Git may prune them until they are reachable
// from a ref.
func (r *Repo) StoreCommits(commits ...*Commit) error {
	var objects []pendingObject
	hasRoot := slices.ContainsFunc(commits, func(commit *Commit) bool { return len(commit.Parents) == 0 })
	if hasRoot {
		objects = append(objects, pendingObject{id: r.format.emptyTree, objectType: plumbing.TreeObject})
	}

	seen := map[ID]bool{}
	for _, commit := range commits {
		raw := r.format.attachSignature(commit.Payload, commit.Signature)
		if r.format.hashCommit(raw) != commit.ID {
			return fmt.Errorf("cannot store commit %s: %w", commit.ID, errCommitModified)
		}
		if !seen[commit.ID] {
			seen[commit.ID] = true
			objects = append(objects, pendingObject{id: commit.ID, objectType: plumbing.CommitObject, content: raw})
		}
	}

	if len(objects) == 0 {
		return nil
	}
	if len(objects) >= minPackObjects || r.objectDirectory == "" {
		return r.storeWithGit(objects)
	}
	for _, object := range objects {
		if err := r.storeLooseObject(object); err != nil {
			return fmt.Errorf("cannot store commit: %w", err)
		}
	}
	return nil
}

func (r *Repo) looseObjectPath(id ID) string {
	return filepath.Join(r.objectDirectory, string(id[:2]), string(id[2:]))
}

// storeLooseObject replaces an existing file of the same name, because a crash may have left that file empty.
func (r *Repo) storeLooseObject(object pendingObject) error {
	encoded, err := encodeLooseObject(object)
	if err != nil {
		return err
	}

	path := r.looseObjectPath(object.id)
	directory := filepath.Dir(path)
	// Git ignores files with this prefix, and prunes those left by a killed writer.
	tempPath := filepath.Join(directory, "tmp_obj_"+strconv.FormatUint(rand.Uint64(), 36))
	err = r.createInDirectory(directory, func() error { return r.writeNewFile(tempPath, encoded, 0o444) })
	if err != nil {
		return err
	}

	err = fsutil.Rename(tempPath, path)
	if fsutil.IsReadOnly(err) {
		// Windows does not replace a read-only file.
		if chmodErr := os.Chmod(path, 0o644); chmodErr == nil {
			err = fsutil.Rename(tempPath, path)
		}
	}
	if err != nil {
		_ = os.Remove(tempPath)
		return err
	}
	return syncDirectory(directory)
}

func encodeLooseObject(object pendingObject) ([]byte, error) {
	// go-git takes its compressor from this pool. Page faults in the tables of the default compressor cost a tenth of
	// a write, and git recompresses objects when it packs them.
	if compressor, err := zlib.NewWriterLevel(nil, zlib.HuffmanOnly); err == nil {
		pool.PutZlibWriter(compressor)
	}

	var encoded bytes.Buffer
	writer := objfile.NewWriter(&encoded)
	if err := writer.WriteHeader(object.objectType, int64(len(object.content))); err != nil {
		return nil, err
	}
	if _, err := writer.Write(object.content); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return encoded.Bytes(), nil
}

// storeWithGit streams objects to git, which stores them as a pack or, below minPackObjects, as loose objects.
func (r *Repo) storeWithGit(objects []pendingObject) error {
	ctx := context.Background()
	args := []string{"index-pack", "--stdin"}
	modifiedDirectories := []string{"pack"}
	if len(objects) < minPackObjects {
		args = []string{"unpack-objects", "-q"}
		modifiedDirectories = []string{"."}
		for _, object := range objects {
			modifiedDirectories = append(modifiedDirectories, string(object.id[:2]))
		}
	}

	packReader, packWriter := io.Pipe()
	defer packReader.Close()
	go func() { packWriter.CloseWithError(r.format.writePack(packWriter, objects)) }()

	cmd := r.newOfflineCommand(ctx, args...)
	addConfig(cmd, "core.fsync", "objects,pack-metadata", "core.fsyncMethod", "fsync")
	cmd.Stdin = packReader
	_, err := captureOutput(cmd)
	if err != nil {
		return err
	}

	objectDirectory := r.objectDirectory
	if objectDirectory == "" {
		objectDirectory, err = r.Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
		if err != nil {
			return err
		}
	}
	// Git syncs files, but not directory entries.
	for _, name := range modifiedDirectories {
		err = errors.Join(err, syncDirectory(filepath.Join(objectDirectory, name)))
	}
	return err
}

// writePack writes a pack without deltas. The encoder of go-git cannot write a SHA-256 trailer.
func (f objectFormat) writePack(destination io.Writer, objects []pendingObject) error {
	const magicAndVersion = "PACK\x00\x00\x00\x02"

	checksum := sha1.New()
	if f == sha256Format() {
		checksum = sha256.New()
	}
	// Flush returns the first write error, so the writes below are not checked.
	buffered := bufio.NewWriterSize(io.MultiWriter(destination, checksum), 64<<10)
	compressor, err := zlib.NewWriterLevel(buffered, zlib.BestSpeed)
	if err != nil {
		return err
	}

	_, _ = buffered.Write(binary.BigEndian.AppendUint32([]byte(magicAndVersion), uint32(len(objects))))
	for _, object := range objects {
		size := uint64(len(object.content))
		header := []byte{byte(object.objectType)<<4 | byte(size&0xf)}
		if size > 0xf {
			header = binary.AppendUvarint([]byte{header[0] | 0x80}, size>>4)
		}
		_, _ = buffered.Write(header)

		compressor.Reset(buffered)
		_, _ = compressor.Write(object.content)
		_ = compressor.Close()
	}
	if err := buffered.Flush(); err != nil {
		return err
	}

	_, err = destination.Write(checksum.Sum(nil))
	return err
}
