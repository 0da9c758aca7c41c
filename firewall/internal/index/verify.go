package index

import (
	"errors"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"dent8/firewall/fact"
	"dent8/firewall/ledger"
	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// A verifiedCommit is a commit that has been verified but not yet added to the index.
type verifiedCommit struct {
	id          gitstore.ID
	node        commitNode
	factEvents  []encodedEvent
	trustEvents []*identity.Event
	// encodedFinding is set if the commit is inert.
	encodedFinding string

	// The state of the traversal in assignPositions.
	visitedParentCount int
	hasPosition        bool
}

// An encodedEvent is a fact event in its stored form, which needs half the memory of a [fact.Event].
type encodedEvent struct {
	stream       primitive.Stream
	op           fact.Op
	encodedEntry string
}

// verifyCommits verifies, on all cores, the commits of source that are not indexed.
func (ix *Index) verifyCommits(source Source) (map[gitstore.ID]*verifiedCommit, error) {
	const (
		maxBatchCommits  = 64
		maxBatchBytes    = 256 << 10
		progressInterval = 4096 // commits
	)

	var mutex sync.Mutex
	commits := map[gitstore.ID]*verifiedCommit{}
	verifyBatch := func(batch []*gitstore.Commit) {
		for _, commit := range batch {
			verified := ix.verifyCommit(commit)
			mutex.Lock()
			commits[verified.id] = verified
			mutex.Unlock()
		}
	}

	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))

	var batch []*gitstore.Commit
	var batchBytes, commitCount int
	err := source(func(commit *gitstore.Commit) error {
		if ix.metadata.commitCount > 0 && ix.loadNode(commit.ID) != nil {
			return nil
		}

		commitCount++
		if commitCount%progressInterval == 0 && ix.Progress != nil {
			ix.Progress(commitCount)
		}

		batch = append(batch, commit)
		batchBytes += len(commit.Message)
		if len(batch) < maxBatchCommits && batchBytes <= maxBatchBytes {
			return nil
		}

		fullBatch := batch
		batch = nil
		batchBytes = 0
		workers.Go(func() error {
			verifyBatch(fullBatch)
			return nil
		})
		return nil
	})
	verifyBatch(batch)
	_ = workers.Wait() // workers return no errors: an invalid commit becomes a finding

	if err != nil {
		return nil, err
	}
	return commits, ix.Err()
}

func (ix *Index) verifyCommit(commit *gitstore.Commit) *verifiedCommit {
	// The IDs are cloned so that they do not keep the whole commit object in memory.
	verified := &verifiedCommit{
		id:   gitstore.ID(strings.Clone(string(commit.ID))),
		node: commitNode{commitTime: commit.Time},
	}
	for _, parentID := range commit.Parents {
		verified.node.parents = append(verified.node.parents, gitstore.ID(strings.Clone(string(parentID))))
	}

	content, err := ix.reader.Read(commit)
	if err != nil {
		finding := Finding{Class: result.FindingMalformed, Commit: verified.id, Reason: "is inert: " + err.Error()}
		if errors.Is(err, ledger.ErrSignature) {
			finding.Class = result.FindingSignature
		}
		verified.encodedFinding = encode(&finding, (*codec).codeFinding)
		return verified
	}

	verified.trustEvents = content.Trust
	for _, event := range content.Facts {
		if verified.node.logicalTime == 0 {
			verified.node.logicalTime = int64(event.At) * 1000
		}
		verified.factEvents = append(verified.factEvents, encodedEvent{
			stream:       event.Stream(),
			op:           event.Op,
			encodedEntry: encode(&Entry{Event: *event, Commit: verified.id}, (*codec).codeEntry),
		})
	}
	return verified
}
