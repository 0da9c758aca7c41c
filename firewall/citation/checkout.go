// Package citation locates the content that facts cite, and detects drift.
//
// A citation matches while its content is found in the cited file, in the file that it was renamed to, or in a file
// that the content was moved to in one commit. Formatting is ignored if the citation has a fingerprint; line endings, a
// byte order mark and a final newline are always ignored. Citations are untrusted input: a path that resolves outside
// the work tree, into a git directory, or to an ignored or special file is never opened, and its status reveals nothing
// about that file.
//
// Checking a citation that matches in the work tree starts no process. Any other is traced through git's history once,
// and the result is cached by content (see [Checkout.UseCacheFile]).
//
// A citation stores only hashes, so cited lines that occur twice in a file match while either copy exists. Searches
// are bounded: lines that moved far among thousands of others of the same length, or to a file with a dissimilar name
// among hundreds of new files, are reported as drift. Git's clean filters, such as LFS, are not applied.
package citation

import (
	"context"

	"dent8/firewall/fact"
	"dent8/gitstore"
)

// MaxFileBytes is the size of the largest file that can be cited.
const MaxFileBytes = 16 << 20

// maxCachedBytes limits the file content that a Checkout keeps in memory.
const maxCachedBytes = 64 << 20

// indexRevision is the revision that denotes the git index.
const indexRevision = ""

// A Checkout is a view of a repository's files. It caches their content, so it must not outlive one command or call.
// It is not safe for concurrent use.
type Checkout struct {
	source fileSource
	git    *gitClient
	// history reads the commits that citations name. It is offline, because those commits may never have been pushed,
	// and requesting them from the remote would block every read.
	history *gitClient

	cache *resultCache

	texts        map[string]cachedText
	cachedBytes  int
	statuses     map[fact.Citation]Status
	changeSets   []*changeSet
	staged       *changeSet
	pathsByName  map[string][]string
	head         gitstore.ID
	isHeadLoaded bool
}

// A fileSource is the work tree, the git index or a commit.
type fileSource interface {
	// readFile returns the content of path, a [pathError], or a git error.
	readFile(ctx context.Context, path string) ([]byte, error)
	// hasPath reports whether path exists, without listing the files.
	hasPath(ctx context.Context, path string) bool
	// hasFile reports whether path is a file that git does not ignore, without reading it.
	hasFile(ctx context.Context, path string) bool
	// listTracked returns the sorted paths of the tracked files.
	listTracked(ctx context.Context) ([]string, error)
	// listFiles returns the paths of all files.
	listFiles(ctx context.Context) ([]string, error)
	// baseRevision returns the commit that the files are based on.
	baseRevision() string
	close()
}

type cachedText struct {
	text *fileText
	err  error
}

// OpenWorkTree returns a view of the files on disk. In a bare repository, and for a file that a sparse checkout
// omits, it provides the committed content.
func OpenWorkTree(repo *gitstore.Repo) *Checkout {
	if repo.WorkTree == "" {
		return OpenCommit(repo, "HEAD")
	}

	checkout := OpenStaged(repo)
	checkout.source = &workTree{repo: repo, index: &snapshot{git: checkout.git}}
	return checkout
}

// OpenStaged returns a view of the git index.
func OpenStaged(repo *gitstore.Repo) *Checkout {
	return OpenCommit(repo, indexRevision)
}

// OpenStagedOver is [OpenStaged] for a caller that has compared the index with HEAD. changedBlobs maps each path that
// differs to its blob ID, or to "" if the path is deleted.
func OpenStagedOver(repo *gitstore.Repo, changedBlobs map[string]string) *Checkout {
	checkout := OpenStaged(repo)
	checkout.source = &snapshot{git: checkout.git, changedBlobs: changedBlobs}
	return checkout
}

// OpenCommit returns a view of the commit that revision names.
func OpenCommit(repo *gitstore.Repo, revision string) *Checkout {
	git := newGitClient(repo, gitstore.BatchOptions{})
	history := newGitClient(repo, gitstore.BatchOptions{Offline: true})
	return newCheckout(git, history, &resultCache{}, revision)
}

// At returns a view of revision that shares the git processes of c. Closing c also closes the returned view.
func (c *Checkout) At(revision string) *Checkout {
	return newCheckout(c.git, c.history, c.cache, revision)
}

func newCheckout(git, history *gitClient, cache *resultCache, revision string) *Checkout {
	return &Checkout{
		source:   &snapshot{git: git, revision: revision},
		git:      git,
		history:  history,
		texts:    map[string]cachedText{},
		cache:    cache,
		statuses: map[fact.Citation]Status{},
	}
}

// UseCacheFile makes c, and the views from [Checkout.At], keep results in the file at path between processes. The file
// may be deleted at any time, and a failure to write it is ignored.
func (c *Checkout) UseCacheFile(path string) {
	c.cache.path = path
}

// Close saves the cache, and releases the view's directory handles and git processes.
func (c *Checkout) Close() {
	c.cache.save(c.git.repo)
	c.source.close()
	c.git.close()
	c.history.close()
}

// ReadBlob returns the blob that name denotes, as an object ID or as REVISION:PATH. It returns nil if the blob does
// not exist or exceeds [MaxFileBytes].
func (c *Checkout) ReadBlob(ctx context.Context, name string) ([]byte, error) {
	data, err := c.git.readBlob(ctx, name)
	if isPathError(err) {
		return nil, nil
	}
	return data, err
}

func (c *Checkout) isWorkTree() bool {
	_, ok := c.source.(*workTree)
	return ok
}

func (c *Checkout) loadText(ctx context.Context, path string) (*fileText, error) {
	return c.loadCached(path, path, func() ([]byte, error) { return c.source.readFile(ctx, path) })
}

// loadVersion returns the text of path in revision, or nil if this clone has no such blob.
func (c *Checkout) loadVersion(ctx context.Context, revision, path string) *fileText {
	text, _ := c.loadCached(revision+"\x00"+path, path, func() ([]byte, error) {
		return (&snapshot{git: c.history, revision: revision}).readBlobAt(ctx, path)
	})
	return text
}

// loadCached returns the text or the error that is cached under key, and calls read on a cache miss.
func (c *Checkout) loadCached(key, path string, read func() ([]byte, error)) (*fileText, error) {
	if cached, ok := c.texts[key]; ok {
		return cached.text, cached.err
	}

	data, err := read()
	loaded := cachedText{err: err}
	if err == nil {
		loaded.text = newFileText(path, data)
	}

	c.cachedBytes += len(data)
	if c.cachedBytes > maxCachedBytes {
		clear(c.texts)
		c.cachedBytes = len(data)
	}
	c.texts[key] = loaded
	return loaded.text, loaded.err
}
