package citation

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dent8/firewall/fact"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

// A commitNode is a commit and its parents.
type commitNode struct {
	id      string
	parents []string
}

// getHead returns the ID of the commit that the files are based on, or "" if there is none.
func (c *Checkout) getHead(ctx context.Context) string {
	head, _ := c.resolveBaseCommit(ctx)
	return head
}

func (c *Checkout) isShallow() bool {
	return fsutil.Exists(filepath.Join(c.git.repo.CommonDir, "shallow"))
}

// findMergeBase returns the merge base of commit and the head, or "" if this clone cannot determine one.
func (c *Checkout) findMergeBase(ctx context.Context, commit string) string {
	head := c.getHead(ctx)
	if head == "" || !primitive.IsCommitID(commit) {
		return ""
	}
	if commit == head {
		return head
	}
	if _, err := c.history.peelRevision(ctx, commit, "commit"); err != nil {
		return ""
	}

	bases, _ := c.history.queryHistory(ctx, "merge-base", commit, head)
	if len(bases) == 0 {
		return ""
	}
	return bases[0]
}

// listCommits returns up to limit commits that change pathspecs, children first. They are reachable from tip, and not
// from base unless that is "".
func (c *Checkout) listCommits(ctx context.Context, tip, base string, limit int, pathspecs []string) ([]string, error) {
	if tip == base || tip == "" {
		return nil, nil
	}

	args := []string{"rev-list", "--max-count=" + strconv.Itoa(limit), tip}
	if base != "" {
		args = append(args, "^"+base)
	}
	return c.history.queryHistory(ctx, slices.Concat(args, []string{"--"}, pathspecs)...)
}

// listPathspecs returns the git pathspecs for path, which is the path of cited or a later name of it.
func listPathspecs(cited fact.Citation, path string) []string {
	pathspecs := []string{":(top,literal)" + path}
	if isGlob(cited) {
		pathspecs = append(pathspecs, ":(top,glob)"+path, ":(top,glob)"+path+"/**", ":(top,literal)"+getWitness(cited))
	}
	return pathspecs
}

// loadCommit returns the parents of the commit id. It has none if the commit cannot be read.
func (c *Checkout) loadCommit(ctx context.Context, id string) commitNode {
	parents, _ := c.history.loadListing("parents "+id, func() ([]string, error) {
		object, err := c.history.readObject(ctx, id)
		headers, _, _ := strings.Cut(string(object.Data), "\n\n")

		var parents []string
		for header := range strings.SplitSeq(headers, "\n") {
			if parent, ok := strings.CutPrefix(header, "parent "); ok && primitive.IsCommitID(parent) {
				parents = append(parents, parent)
			}
		}
		return parents, err
	})
	return commitNode{id: id, parents: parents}
}

// readCommitSubject returns the first line of the message of the commit id.
func (c *Checkout) readCommitSubject(ctx context.Context, id string) string {
	object, _ := c.history.readObject(ctx, id)
	_, message, _ := strings.Cut(string(object.Data), "\n\n")
	subject, _, _ := strings.Cut(message, "\n")
	return strings.ToValidUTF8(strings.TrimSpace(subject), "\uFFFD")
}

// hasPathAt reports whether revision has a file or directory at path.
func (c *Checkout) hasPathAt(ctx context.Context, revision, path string) bool {
	_, err := (&snapshot{git: c.history, revision: revision}).readBlobAt(ctx, path)
	return err == nil || errors.Is(err, errNotRegular) || errors.Is(err, errTooLarge)
}

// isInTree reports whether commit may list path, whose blob could not be read. That happens in a partial clone.
func (c *Checkout) isInTree(ctx context.Context, commit, path string) bool {
	listed, err := c.history.queryHistory(ctx, "ls-tree", "--full-tree", commit, "--", ":(literal)"+path)
	return err != nil || len(listed) > 0
}

// isChangeOmitted reports whether path can be read neither in commit, which changes it, nor in a parent. That happens
// in a partial clone.
func (c *Checkout) isChangeOmitted(ctx context.Context, commit, path string) bool {
	isReadable := func(revision string) bool { return c.loadVersion(ctx, revision, path) != nil }
	return !isReadable(commit) && !slices.ContainsFunc(c.loadCommit(ctx, commit).parents, isReadable)
}
