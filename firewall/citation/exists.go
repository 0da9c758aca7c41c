package citation

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"dent8/firewall/fact"
	"dent8/internal/errcode"
)

// isGlob reports whether the path of cited is a pattern.
func isGlob(cited fact.Citation) bool {
	return cited.Anchor.Kind == fact.AnchorExists && strings.ContainsAny(cited.Path, "*?[{")
}

// getWitness returns the file that matched the path of cited when it was cited. While that file exists, the citation
// can be checked without listing the tracked files.
func getWitness(cited fact.Citation) string {
	if cited.Anchor.Target == "" {
		return cited.Path
	}
	return cited.Anchor.Target
}

// matchesPath reports whether the file name is at or below the path or glob of cited.
func matchesPath(cited fact.Citation, name string) bool {
	if strings.HasPrefix(name+"/", cited.Path+"/") { // a literal path may contain brackets
		return true
	}
	if !isGlob(cited) {
		return false
	}

	for ; name != "." && name != "/"; name = path.Dir(name) {
		if matched, _ := doublestar.Match(cited.Path, name); matched {
			return true
		}
	}
	return false
}

// findTrackedFile returns a tracked file of the checkout that matches the path of cited, or "".
func (c *Checkout) findTrackedFile(ctx context.Context, cited fact.Citation) (string, error) {
	tracked, err := c.source.listTracked(ctx)
	if err != nil {
		return "", err
	}

	prefix := cited.Path
	if isGlob(cited) {
		prefix = prefix[:strings.IndexAny(prefix, `*?[{\`)]
	}
	for name := range selectByPrefix(tracked, prefix) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if matchesPath(cited, name) && c.isCheckedOut(ctx, name) {
			return name, nil
		}
	}
	return "", nil
}

// isCheckedOut reports whether the tracked file name has not been deleted from the work tree.
func (c *Checkout) isCheckedOut(ctx context.Context, name string) bool {
	files, isWorkTree := c.source.(*workTree)
	return !isWorkTree || files.hasPath(ctx, name) || files.isOmittedBySparseCheckout(ctx, name)
}

// checkCurrentPaths returns a status unless no file matches the path of cited.
func (c *Checkout) checkCurrentPaths(ctx context.Context, cited fact.Citation) (status Status, ok bool) {
	matching := Status{Citation: cited, Matches: true, Path: cited.Path}
	isWitness := func(name string) bool { return matchesPath(cited, name) && c.source.hasFile(ctx, name) }
	if isWitness(getWitness(cited)) {
		return matching, true
	}

	indexStamp := ""
	if files, isWorkTree := c.source.(*workTree); isWorkTree {
		indexStamp = files.getIndexStamp()
	}
	key := newCacheKey(keyLocation, cited, "")
	if last, isCached := c.cache.get(key); isCached {
		if last.Matches && isWitness(last.Path) {
			return matching, true
		}
		if !last.Matches && indexStamp != "" && last.State == indexStamp {
			return Status{}, false
		}
	}

	witness, err := c.findTrackedFile(ctx, cited)
	switch {
	case err != nil:
		return newMismatchStatus(cited, formatReason(err)), true
	case witness != "":
		c.cache.set(key, cacheEntry{Matches: true, Path: witness})
		return matching, true
	case indexStamp != "" && !c.isInIndex(ctx, cited):
		c.cache.set(key, cacheEntry{State: indexStamp})
	}
	return Status{}, false
}

// isInIndex reports whether the index has the literal path of cited, which is then only deleted from disk.
func (c *Checkout) isInIndex(ctx context.Context, cited fact.Citation) bool {
	tracked, _ := c.source.listTracked(ctx)
	_, isFile := slices.BinarySearch(tracked, getWitness(cited))
	for range selectByPrefix(tracked, cited.Path+"/") {
		return true
	}
	return isFile
}

// checkMissingPath returns the status of a citation of a path that no file matches.
func (c *Checkout) checkMissingPath(ctx context.Context, cited fact.Citation) Status {
	key := newCacheKey(keyMismatch, cited, "")
	entry, isCached := c.cache.get(key)
	mayBeRenamedAgain := isCached && entry.Reason == Renamed && entry.Head != c.getHead(ctx) &&
		!c.hasPathAt(ctx, c.getHead(ctx), entry.Path)
	if isCached && !mayBeRenamedAgain && c.revalidateMismatch(ctx, key, entry, cited) {
		status := newMismatchStatus(cited, entry.Reason)
		status.RenamedTo = entry.Path
		return status
	}

	status, cause := c.tracePath(ctx, cited)
	if ctx.Err() == nil && (cause != "" || status.Reason == NotOnBranch) {
		c.cache.set(key, cacheEntry{Reason: status.Reason, Path: status.RenamedTo, Head: c.getHead(ctx)})
	}
	return status
}

// tracePath determines what happened to the path of cited. cause is the commit that removed it, or "".
func (c *Checkout) tracePath(ctx context.Context, cited fact.Citation) (status Status, cause string) {
	head := c.getHead(ctx)
	existsAt := func(revision string) bool {
		return c.hasPathAt(ctx, revision, cited.Path) || c.hasPathAt(ctx, revision, getWitness(cited))
	}

	status = newMismatchStatus(cited, Deleted)
	current := cited.Path
	for range maxRenames {
		changes := c.findPathRemoval(ctx, cited, current)
		if changes == nil {
			break
		}
		if current == cited.Path {
			cause = changes.commit
		}

		current, _ = changes.findNewPath(current)
		if current == "" {
			return status, cause
		}
		if changes.commit == "" || c.hasPathAt(ctx, head, current) {
			status.Reason = Renamed
			status.RenamedTo = current
			return status, cause
		}
	}
	if cause != "" || head == "" || cited.Rev == "" {
		return status, cause
	}

	base := c.findMergeBase(ctx, cited.Rev)
	isUnknown := base == "" && c.isShallow()
	wasHere := existsAt(head) || base != "" && existsAt(base) || c.isInIndex(ctx, cited)
	if !isUnknown && !wasHere {
		status.Reason = NotOnBranch
	}
	return status, ""
}

// findPathRemoval returns the changes that removed name, which is the path of cited or a later name of it, or nil.
func (c *Checkout) findPathRemoval(ctx context.Context, cited fact.Citation, name string) *changeSet {
	head := c.getHead(ctx)
	if head == "" {
		return nil
	}
	if c.hasPathAt(ctx, head, name) || isGlob(cited) && c.hasPathAt(ctx, head, getWitness(cited)) {
		return c.loadStagedChanges(ctx)
	}

	for _, changes := range c.changeSets {
		if _, isRemoved := changes.findNewPath(name); isRemoved && !c.hasPathAt(ctx, changes.commit, name) {
			return changes
		}
	}

	commits, _ := c.listCommits(ctx, head, c.findMergeBase(ctx, cited.Rev), 1, listPathspecs(cited, name))
	if len(commits) == 0 {
		return nil
	}
	return c.loadChangeSet(ctx, commits[0])
}

// CiteMentions returns a citation for each of names that is a tracked file or directory, up to [fact.MaxMentions].
// A name is relative to the work tree root, or else to directory. It starts no process unless one of them is on disk.
func (c *Checkout) CiteMentions(ctx context.Context, directory string, names []string) []fact.Citation {
	var mentions []fact.Citation
	for _, name := range names {
		cited, ok := c.citeMention(ctx, "", name)
		if !ok && directory != "" {
			cited, ok = c.citeMention(ctx, directory, name)
		}
		if ok && !slices.Contains(mentions, cited) {
			mentions = append(mentions, cited)
		}
		if len(mentions) == fact.MaxMentions {
			break
		}
	}
	return mentions
}

func (c *Checkout) citeMention(ctx context.Context, directory, name string) (fact.Citation, bool) {
	resolved, err := c.ResolvePath(directory, name)
	if err != nil || resolved == "." {
		return fact.Citation{}, false
	}
	if root := c.git.repo.WorkTree; root != "" {
		if _, err := os.Lstat(filepath.Join(root, resolved)); err != nil {
			return fact.Citation{}, false
		}
	}

	cited, err := c.citePath(ctx, fact.Citation{Path: resolved, Anchor: fact.Anchor{Kind: fact.AnchorMention}})
	return cited, err == nil
}

// citePath completes location, a citation of a path, with a witness and the current commit.
func (c *Checkout) citePath(ctx context.Context, location fact.Citation) (fact.Citation, error) {
	if err := location.Validate(); err != nil {
		return fact.Citation{}, newCiteError(errcode.From(err).Code, location, err)
	}
	witness, err := c.findTrackedFile(ctx, location)
	if err != nil {
		return fact.Citation{}, newCiteError(errcode.StoreUnavailable, location, err)
	}
	if witness == "" {
		return fact.Citation{}, newCiteError(errcode.InvalidArgument, location, errNotTracked).
			WithHint("check the path, or track a new file with `git add`")
	}

	if witness != location.Path {
		location.Anchor.Target = witness
	}
	location.Rev = c.getHead(ctx)
	return location, location.Validate()
}
