// Package change provides the files that a check inspects: the staged content, the commits since a base, or the
// tracked files on disk.
//
// It never writes. Inside a hook it reads the index that git is about to commit, which under `git commit -a` is a
// temporary one. It skips submodules, and files larger than [citation.MaxFileBytes].
package change

import (
	"context"
	"slices"

	"dent8/firewall/citation"
	"dent8/firewall/fact"
)

// A Change is the difference between two states of a repository's files.
type Change struct {
	// Before is nil if the whole work tree is inspected instead of a difference.
	Before, After *citation.Checkout
	// Files are the regular files that the change adds or modifies.
	Files []File
	// IntermediateFiles are the file versions that exist only in the change's earlier commits.
	IntermediateFiles []File
	// Base is the commit that the change is compared with, if the change is a range of commits.
	Base string

	workTreeRoot string
	// parents are the commits that the change starts from.
	parents []string
	// commits are the commits that the change consists of.
	commits      []string
	changedFiles map[string]File
}

// A File is one version of a file.
type File struct {
	// Path is relative to the work tree root.
	Path string
	// IsMoved is true if the change deletes a file with identical content, which is therefore not new.
	IsMoved bool

	// blobID is "" for a file that is deleted, or is read from disk.
	blobID string
	// deletedBlobID is the former content of a file that is deleted.
	deletedBlobID string
	isAdded       bool
	isRegular     bool
}

// Read returns the content of file, or nil if it is too large.
func (c *Change) Read(ctx context.Context, file File) ([]byte, error) {
	if file.blobID == "" {
		return citation.ReadFile(c.workTreeRoot, file.Path)
	}
	return c.After.ReadBlob(ctx, file.blobID)
}

// ReadEarlierVersions returns the content of path in each commit that the change starts from. There are several
// during a merge. An element is nil if that commit has no such file.
func (c *Change) ReadEarlierVersions(ctx context.Context, path string) ([][]byte, error) {
	var versions [][]byte
	for _, parent := range c.parents {
		content, err := c.After.ReadBlob(ctx, parent+":"+path)
		if err != nil {
			return nil, err
		}
		versions = append(versions, content)
	}
	return versions, nil
}

// ReadVersion returns the content of path after the change, if the change modifies it. A deleted file has no content.
func (c *Change) ReadVersion(ctx context.Context, path string) (content []byte, isChanged bool, err error) {
	file, isChanged := c.changedFiles[path]
	if !file.isRegular {
		return nil, isChanged, nil
	}
	content, err = c.Read(ctx, file)
	return content, true, err
}

// IntroducesCitation reports whether the cited content originates in the change: the change adds the file, or
// modifies it and contains the commit that was checked out when it was cited.
func (c *Change) IntroducesCitation(cited fact.Citation) bool {
	file, isChanged := c.changedFiles[cited.Path]
	return file.isAdded || isChanged && slices.Contains(c.commits, cited.Rev)
}

// Close terminates the change's git processes.
func (c *Change) Close() {
	c.After.Close()
}
