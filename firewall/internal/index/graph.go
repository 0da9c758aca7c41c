package index

import (
	"cmp"
	"slices"

	"dent8/gitstore"
	"dent8/identity"
)

// A commitNode is a vertex of the commit graph.
type commitNode struct {
	position identity.Position
	// Every commit with a position below ancestorBound is this commit or its ancestor, so a walk stops there. In a
	// linear history it stops at the first commit.
	ancestorBound identity.Position
	parents       []gitstore.ID
	// commitTime is in seconds.
	commitTime int64
	// logicalTime is the time of the first event in microseconds, raised above that of each parent. It gives a replay
	// the same order on every clone, and has no effect on belief.
	logicalTime         int64
	descendsFromGenesis bool
}

// loadNode returns the node of a full commit ID, or nil if the commit is not indexed.
func (ix *Index) loadNode(id gitstore.ID) *commitNode {
	if len(id) != len(ix.metadata.logID) {
		return nil
	}

	data := ix.tables.get(commitTable + string(id))
	if data == "" {
		return nil
	}
	return decode(data, &commitNode{}, (*codec).codeNode)
}

// Heads returns the sorted IDs of the commits that have no children.
func (ix *Index) Heads() []gitstore.ID { return ix.metadata.heads }

// CommitCount returns the number of commits.
func (ix *Index) CommitCount() int { return int(ix.metadata.commitCount) }

// HasCommit reports whether the commit with the full ID id is indexed and descends from the genesis.
func (ix *Index) HasCommit(id gitstore.ID) bool {
	if slices.Contains(ix.metadata.heads, id) {
		return true
	}

	node := ix.loadNode(id)
	return node != nil && node.descendsFromGenesis
}

// ResolvePrefix returns at most two commit IDs that start with prefix.
func (ix *Index) ResolvePrefix(prefix string) []gitstore.ID {
	var ids []gitstore.ID
	for r := range ix.tables.scanPrefix(commitTable + prefix) {
		ids = append(ids, gitstore.ID(r.key[len(commitTable):]))
		if len(ids) == 2 {
			break
		}
	}
	return ids
}

// CommitTime returns the date of a commit in seconds, or 0 if the commit is not indexed.
func (ix *Index) CommitTime(id gitstore.ID) int64 {
	node := ix.loadNode(id)
	if node == nil {
		return 0
	}
	return node.commitTime
}

// IsDescendant reports whether commit equals ancestor or descends from it.
func (ix *Index) IsDescendant(commit, ancestor gitstore.ID) bool {
	node := ix.loadNode(ancestor)
	return node != nil && ix.collectAncestors([]gitstore.ID{commit}, node.position).Contains(node.position)
}

// GetAncestors returns the commits ids and their ancestors. It skips IDs that are not indexed.
func (ix *Index) GetAncestors(ids ...gitstore.ID) identity.CommitSet {
	return ix.collectAncestors(ids, 0)
}

// collectAncestors returns the commits ids and their ancestors. The result may omit positions below minPosition. It
// visits the highest position first, to find a high ancestorBound early.
func (ix *Index) collectAncestors(ids []gitstore.ID, minPosition identity.Position) identity.CommitSet {
	var (
		queue         []*commitNode // sorted by position
		visited       []identity.Position
		ancestorBound identity.Position
	)
	for {
		for _, id := range ids {
			node := ix.loadNode(id)
			if node == nil {
				continue
			}

			ancestorBound = max(ancestorBound, node.ancestorBound)
			queueIndex, isQueued := slices.BinarySearchFunc(queue, node, comparePositions)
			if !isQueued {
				queue = slices.Insert(queue, queueIndex, node)
			}
		}

		last := len(queue) - 1
		if last < 0 || queue[last].position < max(ancestorBound, minPosition) {
			break
		}
		visited = append(visited, queue[last].position)
		ids = queue[last].parents
		queue = queue[:last]
	}

	ancestors := identity.CommitSet{}.Append(0, ancestorBound)
	for _, position := range slices.Backward(visited) {
		if position >= ancestorBound {
			ancestors = ancestors.Append(position, position+1)
		}
	}
	return ancestors
}

func comparePositions(a, b *commitNode) int { return cmp.Compare(a.position, b.position) }

// assignPositions numbers the new commits that are reachable from head, parents first. It returns them in that order,
// and the heads of the resulting graph.
func (ix *Index) assignPositions(
	head gitstore.ID, commits map[gitstore.ID]*verifiedCommit,
) (ordered []*verifiedCommit, heads map[gitstore.ID]bool, err error) {
	heads = map[gitstore.ID]bool{}
	for _, id := range ix.metadata.heads {
		heads[id] = true
	}

	for stack := []*verifiedCommit{commits[head]}; len(stack) > 0; {
		commit := stack[len(stack)-1]
		node := &commit.node

		if commit.visitedParentCount < len(node.parents) {
			parentID := node.parents[commit.visitedParentCount]
			if parent := commits[parentID]; parent != nil && !parent.hasPosition {
				stack = append(stack, parent)
				continue
			}

			parentNode, err := ix.findParentNode(parentID, commits)
			if err != nil {
				return nil, nil, err
			}
			node.ancestorBound = max(node.ancestorBound, parentNode.ancestorBound)
			node.logicalTime = max(node.logicalTime, parentNode.logicalTime+1)
			node.descendsFromGenesis = node.descendsFromGenesis || parentNode.descendsFromGenesis
			commit.visitedParentCount++
			continue
		}

		for _, parentID := range node.parents {
			delete(heads, parentID)
		}
		heads[commit.id] = true

		node.position = ix.metadata.commitCount + identity.Position(len(ordered))
		node.descendsFromGenesis = node.descendsFromGenesis || commit.id == ix.metadata.logID
		if len(heads) == 1 {
			node.ancestorBound = node.position + 1
		}

		commit.hasPosition = true
		ordered = append(ordered, commit)
		stack = stack[:len(stack)-1]
	}
	return ordered, heads, nil
}

// findParentNode returns the node of id from newCommits or from the index.
func (ix *Index) findParentNode(id gitstore.ID, newCommits map[gitstore.ID]*verifiedCommit) (*commitNode, error) {
	if commit := newCommits[id]; commit != nil {
		return &commit.node, nil
	}
	if node := ix.loadNode(id); node != nil {
		return node, nil
	}
	if err := ix.Err(); err != nil {
		return nil, err
	}
	return nil, newMissingCommitError(id)
}
