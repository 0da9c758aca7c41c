// Package gitstore stores commits on a ref of a user's repository. It is independent of the content of the commits,
// and every ref name is a parameter.
//
// When [Repo.StoreCommits] or [Repo.UpdateRef] returns nil, the change is durable; both are safe to run concurrently
// with git. Every commit that [Repo.WalkCommits] visits matches its hash, regardless of replace refs, grafts and the
// commit-graph. The package never modifies HEAD, the index or a work tree. It verifies no signatures and no
// authorization, so a commit with a valid hash is still untrusted.
//
// Opening a repository, reading or updating a ref and writing a commit start no process. The git binary, version 2.31
// or later, performs bulk reads and all transport, and handles the repository formats that this package does not
// implement.
package gitstore

import (
	"errors"
	"sync/atomic"

	"dent8/internal/environ"
)

// Errors that callers handle. Test for them with [errors.Is].
var (
	ErrNoRepository = errors.New("not in a git repository")
	ErrMoved        = errors.New("the ref has moved")
	ErrShallow      = errors.New("the history is truncated by a shallow fetch")
	ErrPushRace     = errors.New("another push reached the remote first")
	ErrReadOnly     = errors.New("no write permission")
)

// A Repo is an open repository. It keeps no file open and is safe for concurrent use. Its paths are absolute and
// contain no symbolic links.
type Repo struct {
	WorkTree  string // root of the work tree; "" if the repository is bare
	GitDir    string // git directory of this work tree
	CommonDir string // git directory that all work trees share

	// CachedRefPrefix selects the refs that one git process lists together in a reftable repository. The result serves
	// every read under the prefix until a ref changes. Set it before the first read; "" disables the cache.
	CachedRefPrefix string

	env             environ.Env
	format          objectFormat
	refs            refStore
	objectDirectory string // "" if only git may access objects
	getSharedMode   func() sharedMode
	refListCache    atomic.Pointer[refList]
}
