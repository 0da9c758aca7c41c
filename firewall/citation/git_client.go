package citation

import (
	"context"
	"errors"
	"strings"

	"dent8/gitstore"
)

// A gitClient runs the git commands of a Checkout. Each command starts at most once: listings are cached, and queries
// with varying arguments are sent to a long-running process.
type gitClient struct {
	repo     *gitstore.Repo
	options  gitstore.BatchOptions
	objects  *gitstore.ObjectReader
	listings map[string]listing
	// peeledIDs maps REVISION^{TYPE} to an object ID, or to "" if the object does not exist.
	peeledIDs map[string]string
}

type listing struct {
	records []string
	err     error
}

func newGitClient(repo *gitstore.Repo, options gitstore.BatchOptions) *gitClient {
	return &gitClient{
		repo:      repo,
		options:   options,
		objects:   repo.NewObjectReader(options),
		listings:  map[string]listing{},
		peeledIDs: map[string]string{},
	}
}

// loadListing returns the result that is cached under key, and calls list on a cache miss.
func (g *gitClient) loadListing(key string, list func() ([]string, error)) ([]string, error) {
	cached, ok := g.listings[key]
	if !ok {
		cached.records, cached.err = list()
		g.listings[key] = cached
	}
	return cached.records, cached.err
}

// listIndex returns a record "TAG MODE ID STAGE\tPATH" for each index entry.
func (g *gitClient) listIndex(ctx context.Context) ([]string, error) {
	return g.loadListing("index", func() ([]string, error) {
		return g.repo.ListFiles(ctx, "--stage", "-t")
	})
}

// listTree returns a record "MODE TYPE ID\tPATH" for each file in tree.
func (g *gitClient) listTree(ctx context.Context, tree string) ([]string, error) {
	return g.loadListing(tree, func() ([]string, error) {
		return g.repo.OutputRecords(ctx, "ls-tree", "-z", "-r", "--full-tree", tree)
	})
}

// listUntracked returns the paths of the files that are neither tracked nor ignored.
func (g *gitClient) listUntracked(ctx context.Context) ([]string, error) {
	return g.loadListing("untracked", func() ([]string, error) {
		return g.repo.ListFiles(ctx, "--others", "--exclude-standard")
	})
}

// listModified returns the tracked paths whose files on disk may differ from HEAD.
func (g *gitClient) listModified(ctx context.Context) ([]string, error) {
	return g.loadListing("modified", func() ([]string, error) {
		return g.repo.OutputRecords(ctx, "diff-index", "-z", "--name-only", "--diff-filter=d", "HEAD", "--")
	})
}

// listAdded returns the paths that are in newCommit and not in oldCommit.
func (g *gitClient) listAdded(ctx context.Context, oldCommit, newCommit string) ([]string, error) {
	return g.loadListing(oldCommit+".."+newCommit, func() ([]string, error) {
		args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A"}
		args = append(args, oldCommit, newCommit)
		output, err := g.repo.OutputOffline(ctx, "", args...)
		return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
	})
}

// queryHistory returns the lines that a git command prints. It never fetches the objects that a partial clone omits.
func (g *gitClient) queryHistory(ctx context.Context, args ...string) ([]string, error) {
	return g.loadListing(strings.Join(args, "\x00"), func() ([]string, error) {
		output, err := g.repo.OutputOffline(ctx, "", args...)
		return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' }), err
	})
}

// readObject reads the object that name denotes in git's revision syntax.
func (g *gitClient) readObject(ctx context.Context, name string) (gitstore.Object, error) {
	object, err := g.objects.Read(ctx, name, MaxFileBytes)
	switch {
	case errors.Is(err, gitstore.ErrObjectMissing):
		return gitstore.Object{}, errMissing
	case errors.Is(err, gitstore.ErrObjectTooLarge):
		return gitstore.Object{}, errTooLarge
	case err != nil && g.options.Offline && ctx.Err() == nil:
		// Some versions of git exit when an object of a partial clone is missing.
		g.objects = g.repo.NewObjectReader(g.options)
	}
	return object, err
}

func (g *gitClient) readBlob(ctx context.Context, name string) ([]byte, error) {
	object, err := g.readObject(ctx, name)
	if err == nil && object.Type != "blob" {
		return nil, errNotRegular
	}
	return object.Data, err
}

// peelRevision returns the ID of the object of objectType, "commit" or "tree", that revision denotes.
func (g *gitClient) peelRevision(ctx context.Context, revision, objectType string) (string, error) {
	name := revision + "^{" + objectType + "}"
	id, ok := g.peeledIDs[name]
	if !ok {
		object, err := g.readObject(ctx, name)
		if err != nil && !errors.Is(err, errMissing) {
			return "", err
		}
		id = string(object.ID)
		g.peeledIDs[name] = id
	}

	if id == "" {
		return "", errMissing
	}
	return id, nil
}

func (g *gitClient) close() {
	g.objects.Close()
}
