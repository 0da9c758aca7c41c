package index

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// ErrForeign reports that a commit does not descend from the genesis of the log.
var ErrForeign = errors.New("the commit does not descend from this log's genesis")

func newMissingCommitError(id gitstore.ID) error {
	return &gitstore.DamagedError{ID: id, Err: errors.New("the commit is referenced by the history but was not found")}
}

// A Source calls visit, in any order, for at least the commits that are missing from the index.
type Source func(visit func(*gitstore.Commit) error) error

// NewSource returns a Source that visits commits.
func NewSource(commits ...*gitstore.Commit) Source {
	return func(visit func(*gitstore.Commit) error) error {
		for _, commit := range commits {
			if err := visit(commit); err != nil {
				return err
			}
		}
		return nil
	}
}

// Ingest verifies head and its ancestors and adds them to the index. If it fails, the index is unchanged.
func (ix *Index) Ingest(head gitstore.ID, source Source) error {
	if node := ix.loadNode(head); node != nil {
		if !node.descendsFromGenesis {
			return ErrForeign
		}
		return nil
	}

	commits, err := ix.verifyCommits(source)
	if err != nil {
		return err
	}
	return ix.addCommits(head, commits)
}

// ApplyUncommitted applies trust events as if they were committed on the tip, to preview their effect. The index must
// not be saved afterwards.
func (ix *Index) ApplyUncommitted(events []*identity.Event) error {
	commit := &verifiedCommit{
		id:          gitstore.ID(strings.Repeat("0", len(ix.metadata.logID))),
		node:        commitNode{parents: ix.metadata.heads},
		trustEvents: events,
	}
	return ix.addCommits(commit.id, map[gitstore.ID]*verifiedCommit{commit.id: commit})
}

// addCommits adds the commits that are reachable from head and updates the fold. It clears commits to release memory.
func (ix *Index) addCommits(head gitstore.ID, commits map[gitstore.ID]*verifiedCommit) error {
	if commits[head] == nil {
		return newMissingCommitError(head)
	}
	ordered, heads, err := ix.assignPositions(head, commits)
	if err != nil {
		return err
	}

	genesis := commits[ix.metadata.logID]
	isGenesisInvalid := genesis != nil && len(genesis.trustEvents) == 0
	if isGenesisInvalid || !commits[head].node.descendsFromGenesis {
		return ErrForeign
	}

	previousCount := ix.metadata.commitCount
	ix.metadata.commitCount += identity.Position(len(ordered))
	ix.metadata.heads = slices.Sorted(maps.Keys(heads))

	var trustCommits []*verifiedCommit
	pendingEvents := map[primitive.Stream][]positionedEvent{}
	for _, commit := range ordered {
		ix.stageCommit(commit, pendingEvents)
		if len(commit.trustEvents) > 0 {
			trustCommits = append(trustCommits, commit)
		}
	}
	clear(commits)
	ix.tables.publishStaged()

	if len(trustCommits) > 0 {
		requiresReplay := ix.updateTrust(trustCommits, previousCount)
		if requiresReplay {
			ix.tables.dropFold()
			pendingEvents = ix.loadAllEvents()
		}
	}

	ix.foldStreams(pendingEvents, len(trustCommits) > 0)
	return ix.Err()
}

// stageCommit stages the node, the finding and the fact events of commit, and moves those events to pendingEvents.
func (ix *Index) stageCommit(commit *verifiedCommit, pendingEvents map[primitive.Stream][]positionedEvent) {
	ix.tables.put(commitTable+string(commit.id), encode(&commit.node, (*codec).codeNode))
	if commit.encodedFinding != "" {
		ix.tables.put(eventPosition{commit: commit.node.position}.formatKey(inertTable), commit.encodedFinding)
	}

	for line, event := range commit.factEvents {
		position := eventPosition{commit: commit.node.position, line: uint16(line)}
		ix.tables.put(position.formatKey(eventTable), event.encodedEntry)
		ix.tables.put(position.formatKey(getStreamPrefix(historyTable, event.stream)), string(event.op))

		positioned := positionedEvent{position: position, encodedEntry: event.encodedEntry}
		pendingEvents[event.stream] = append(pendingEvents[event.stream], positioned)
	}
	commit.factEvents = nil
}
