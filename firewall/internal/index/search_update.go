package index

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"dent8/firewall/belief"
	"dent8/firewall/search"
	"dent8/identity"
	"dent8/internal/primitive"
)

// A documentChange is a fact that has become open, or is no longer open.
type documentChange struct {
	fact      *belief.Fact
	isRemoval bool
}

// An analyzedChange is a change with the terms and the record of its fact.
type analyzedChange struct {
	documentChange
	postings map[string]search.Posting
	document Document
}

// appendDocumentChanges appends the facts of a stream that were opened or closed since it was loaded. A fact that
// contains a credential is never indexed.
func (ix *Index) appendDocumentChanges(changes []documentChange, lazy *LazyStream) []documentChange {
	for id, f := range lazy.Stream.ClosedFacts {
		if _, wasOpen := lazy.storedKeys[id]; wasOpen && f.Credential == "" {
			changes = append(changes, documentChange{fact: f, isRemoval: true})
		}
	}

	for _, f := range lazy.Stream.Open {
		storedKey, wasOpen := lazy.storedKeys[f.ID]
		switch {
		case f.Credential != "":
		case !wasOpen:
			changes = append(changes, documentChange{fact: f})
		case storedKey != f.GroupKey(): // one claim was signed twice with different effects
			document := analyzeChange(documentChange{fact: f}).document
			key := getDocumentKey(documentTable, f.Authority, GetDocumentID(f.ID))
			ix.tables.put(key, encode(&document, (*codec).codeDocument))
		}
	}
	return changes
}

// newSearchDocument returns the searchable content of f. It depends only on the claim, which never changes.
func newSearchDocument(f *belief.Fact) search.Document {
	applicability := f.GetApplicability()
	document := search.Document{
		ID:        GetDocumentID(f.ID),
		Text:      f.Value.String(),
		Heading:   applicability.Heading,
		AppliesTo: applicability.AppliesTo,
	}
	for _, cited := range f.Cites {
		document.CitedPaths = append(document.CitedPaths, cited.Path)
	}

	// The repository's subject and the predicate "note" are common to most notes, so they identify nothing.
	isRepository := f.Subject.Kind == "repo"
	switch {
	case !isRepository:
		document.Name = f.Name.String()
	case !identity.IsNotePredicate(f.Predicate):
		document.Name = f.Subject.Key + " " + f.Predicate
	case f.Predicate != "note":
		document.Name = f.Predicate
	}
	return document
}

func analyzeChange(change documentChange) analyzedChange {
	f := change.fact
	entry := search.Analyze(newSearchDocument(f))
	return analyzedChange{
		documentChange: change,
		postings:       entry.Postings,
		document: Document{
			Details:        entry.Details,
			Stream:         f.Stream(),
			FactID:         f.ID,
			GroupKey:       f.GroupKey(),
			valueHash:      f.ValueHash,
			normalizedHash: f.Value.Normalized().Hash(),
		},
	}
}

// analyzeChanges analyzes changes on all processors.
func analyzeChanges(changes []documentChange) []analyzedChange {
	const minChangesPerWorker = 32

	analyzed := make([]analyzedChange, len(changes))
	workerCount := min(runtime.GOMAXPROCS(0), 1+len(changes)/minChangesPerWorker)
	analyzeShare := func(worker int) {
		for i := worker; i < len(changes); i += workerCount {
			analyzed[i] = analyzeChange(changes[i])
		}
	}

	var workers sync.WaitGroup
	for worker := 1; worker < workerCount; worker++ {
		workers.Go(func() { analyzeShare(worker) })
	}
	analyzeShare(0)
	workers.Wait()
	return analyzed
}

// A termKey names the postings of one term in one partition.
type termKey struct {
	level primitive.Level
	term  string
}

// A searchUpdate accumulates changes, so that each record is staged once.
type searchUpdate struct {
	index *Index
	// addedPostings has an entry for every changed term, which is empty if documents were only removed.
	addedPostings map[termKey][]search.Posting
	changedShards map[termKey]uint8
	removedIDs    map[search.DocumentID]bool
	totals        map[primitive.Level]*PartitionTotals
	suspects      *suspectClassifier
}

// stageSearchChanges updates the documents, postings and totals. The retractions must be published already.
func (ix *Index) stageSearchChanges(changes []documentChange) {
	const maxChunkSize = 1024 // limits the memory for analyzed documents

	if len(changes) == 0 {
		return
	}
	update := &searchUpdate{
		index:         ix,
		addedPostings: map[termKey][]search.Posting{},
		changedShards: map[termKey]uint8{},
		removedIDs:    map[search.DocumentID]bool{},
		totals:        map[primitive.Level]*PartitionTotals{},
		suspects:      newSuspectClassifier(ix),
	}

	for chunk := range slices.Chunk(changes, maxChunkSize) {
		for _, change := range analyzeChanges(chunk) {
			update.addChange(change)
		}
	}
	for key, shards := range update.changedShards {
		update.stagePostings(key, shards)
	}
	for level, totals := range update.totals {
		data := ""
		if totals.DocumentCount > 0 {
			data = encode(totals, (*codec).codePartitionTotals)
		}
		ix.tables.put(getLevelPrefix(totalsTable, level), data)
	}
}

func (u *searchUpdate) addChange(change analyzedChange) {
	level := change.fact.Authority
	id := GetDocumentID(change.fact.ID)
	u.updateTotals(change)

	for term, posting := range change.postings {
		key := termKey{level: level, term: term}
		u.changedShards[key] |= 1 << selectShard(id)
		if !change.isRemoval {
			u.addedPostings[key] = append(u.addedPostings[key], posting)
		}
	}

	tables := &u.index.tables
	suspectKey := getDocumentKey(suspectTable, level, id)
	if change.isRemoval {
		u.removedIDs[id] = true
		tables.put(getDocumentKey(documentTable, level, id), "")
		tables.put(suspectKey, "")
		return
	}

	tables.put(getDocumentKey(documentTable, level, id), encode(&change.document, (*codec).codeDocument))
	if u.suspects.isSuspect(change.document) {
		tables.put(suspectKey, suspectMarker)
	}
}

func (u *searchUpdate) updateTotals(change analyzedChange) {
	f := change.fact
	totals := u.totals[f.Authority]
	if totals == nil {
		totals = new(u.index.OpenPartition(f.Authority).LoadTotals())
		u.totals[f.Authority] = totals
	}

	sign := 1
	if change.isRemoval {
		sign = -1
	}
	totals.DocumentCount += sign
	totals.TotalLength += sign * change.document.Length
	if applicability := f.GetApplicability(); !applicability.IsScoped() {
		totals.UnscopedCount += sign
		totals.UnscopedBytes += sign * (len(f.Value.String()) + len(applicability.Heading) + len(change.document.Stream))
	}
}

// stagePostings rewrites the shards of a term whose bits are set in shards. Each is sorted by document ID, so that its
// content does not depend on the order of ingestion.
func (u *searchUpdate) stagePostings(key termKey, shards uint8) {
	prefix := getTermPrefix(key.level, key.term)
	postings := u.addedPostings[key]
	for r := range u.index.tables.scanPrefix(prefix) {
		if shards&(1<<r.key[len(prefix)]) != 0 {
			postings, _ = search.AppendDecodedPostings(postings, []byte(r.value)) // the checksum is verified
		}
	}
	slices.SortFunc(postings, func(a, b search.Posting) int { return cmp.Compare(a.Document, b.Document) })

	var encoded [shardCount][]byte
	for _, posting := range postings {
		if !u.removedIDs[posting.Document] {
			shard := selectShard(posting.Document)
			encoded[shard] = search.AppendEncodedPosting(encoded[shard], posting)
		}
	}
	for shard, data := range encoded {
		if shards&(1<<shard) != 0 {
			u.index.tables.put(prefix+string([]byte{byte(shard)}), string(data))
		}
	}
}
