package lint

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"dent8/firewall/citation"
	"dent8/gitstore"
)

// A wordSet finds any number of whole words in one pass over a text. `git grep` makes one pass per word.
type wordSet struct {
	words map[string]bool
	// lengthsByFirstByte has bit n%64 set if a word of length n starts with that byte. It avoids most map lookups.
	lengthsByFirstByte [256]uint64
	// isDefinitionOnly restricts the search to occurrences that define the word.
	isDefinitionOnly bool
}

func newWordSet(references []*reference) *wordSet {
	set := &wordSet{words: map[string]bool{}}
	for _, r := range references {
		set.words[r.target] = true
		set.lengthsByFirstByte[r.target[0]] |= 1 << (len(r.target) % 64)
	}
	return set
}

func isWordByte(char byte) bool {
	return (char|0x20)-'a' < 26 || char-'0' < 10 || char == '_'
}

// findWords returns the words of the set that occur in content. It returns none for binary content.
func (s *wordSet) findWords(content []byte) map[string]bool {
	const binaryProbeBytes = 8000
	if bytes.IndexByte(content[:min(len(content), binaryProbeBytes)], 0) >= 0 {
		return nil
	}

	var found map[string]bool
	for end := 0; end < len(content); end++ {
		start := end
		for end < len(content) && isWordByte(content[end]) {
			end++
		}
		if s.lengthsByFirstByte[content[start]]&(1<<((end-start)%64)) == 0 || !s.words[string(content[start:end])] {
			continue
		}
		if s.isDefinitionOnly && (found[string(content[start:end])] || !isDefinition(content, start, end)) {
			continue
		}
		if found == nil {
			found = map[string]bool{}
		}
		found[string(content[start:end])] = true
	}
	return found
}

// A searchItem is a file in the work tree, a blob, or a file with the blob that stands in for it in a sparse checkout.
type searchItem struct {
	workTreePath string
	blobID       string
}

// searchWords calls visit, never concurrently, with the words of set in each item, until visit returns false. It
// reports whether every item that it tried was available.
func searchWords(
	ctx context.Context, repo *gitstore.Repo, set *wordSet, items []searchItem,
	visit func(searchItem, map[string]bool) bool,
) bool {
	var nextIndex atomic.Int64
	var isDone, isIncomplete atomic.Bool
	var visitMutex sync.Mutex
	var workers sync.WaitGroup
	for range min(getWorkerCount(), len(items)) {
		workers.Go(func() {
			objects := repo.NewObjectReader(gitstore.BatchOptions{Offline: true})
			defer objects.Close()
			reader := &itemReader{root: repo.WorkTree, objects: objects}

			for !isDone.Load() && ctx.Err() == nil {
				index := int(nextIndex.Add(1)) - 1
				if index >= len(items) {
					return
				}
				content, isAvailable := reader.readItem(ctx, items[index])
				if !isAvailable {
					isIncomplete.Store(true)
				}
				if found := set.findWords(content); len(found) > 0 {
					visitMutex.Lock()
					if !visit(items[index], found) {
						isDone.Store(true)
					}
					visitMutex.Unlock()
				}
			}
		})
	}
	workers.Wait()
	return !isIncomplete.Load()
}

type itemReader struct {
	root    string
	objects *gitstore.ObjectReader
	buffer  bytes.Buffer
}

// readItem returns content that is valid until the next call. A special or oversized file is available, but empty.
func (r *itemReader) readItem(ctx context.Context, item searchItem) (content []byte, isAvailable bool) {
	if item.workTreePath != "" {
		name := filepath.Join(r.root, item.workTreePath)
		info, err := os.Lstat(name)
		if err == nil && (!info.Mode().IsRegular() || info.Size() > citation.MaxFileBytes) {
			return nil, true
		}
		if err == nil && r.fillBuffer(name) == nil {
			return r.buffer.Bytes(), true
		}
	}
	if item.blobID == "" {
		return nil, true
	}

	object, err := r.objects.Read(ctx, item.blobID, citation.MaxFileBytes)
	return object.Data, err == nil || errors.Is(err, gitstore.ErrObjectTooLarge)
}

func (r *itemReader) fillBuffer(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()

	r.buffer.Reset()
	_, err = r.buffer.ReadFrom(file)
	return err
}
