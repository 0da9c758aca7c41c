package citation

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/internal/fsutil"
)

const (
	// cacheHeader is the first line of the cache file. A file with another header is discarded.
	cacheHeader = "dent8 citation cache 1\n"
	// maxCacheEntries bounds the time to load the file. The oldest entries are evicted first.
	maxCacheEntries = 12_000
	cacheKeyLength  = 32
)

// A resultCache stores the results of parsing files and of tracing history. Each line of its file is a key followed by
// a JSON value, which is decoded only when it is used.
type resultCache struct {
	path string
	// values is nil until the file is loaded.
	values map[string]string
	// keys are in order of insertion.
	keys       []string
	isModified bool
}

// A cacheEntry is a result for one citation. Which fields are set depends on the kind of its key.
type cacheEntry struct {
	Matches bool   `json:"m,omitzero"`
	Path    string `json:"p,omitempty"`
	From    int    `json:"f,omitzero"`
	To      int    `json:"t,omitzero"`
	Reason  string `json:"r,omitempty"`
	// State identifies the content of Path, or the version of the git index, for which the entry was computed.
	State string `json:"s,omitempty"`
	// Head is the commit whose history was traced.
	Head string `json:"h,omitempty"`
}

// The kinds of cache key.
const (
	// keyMatch is for the location of the content in one version of a file.
	keyMatch = "match"
	// keyLocation is for the file in which content was last found, if that is not the cited one.
	keyLocation = "location"
	// keyMismatch is for the reason why a citation does not match, given one version of the cited file.
	keyMismatch = "mismatch"
)

// newCacheKey returns the key of a result of the given kind for cited. state identifies its other inputs.
func newCacheKey(kind string, cited fact.Citation, state string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %d %d %d %x %s %q %q %q", kind, state,
		cited.Path, cited.From, cited.To, cited.Size, cited.Hash[:], cited.Rev,
		cited.Anchor.Kind, cited.Anchor.Target, cited.Anchor.Fingerprint))
	return hex.EncodeToString(sum[:cacheKeyLength/2])
}

// getState identifies the content of t, which is nil for a missing file.
func (t *fileText) getState() string {
	if t == nil {
		return ""
	}
	hash := t.computeHash()
	return hex.EncodeToString(hash[:cacheKeyLength/2])
}

func (r *resultCache) load() {
	if r.values != nil {
		return
	}

	data, _ := os.ReadFile(r.path) // an unreadable cache is empty
	content, isCurrent := strings.CutPrefix(string(data), cacheHeader)
	if !isCurrent {
		content = ""
	}

	r.values = make(map[string]string, strings.Count(content, "\n"))
	for line := range strings.SplitSeq(content, "\n") {
		if len(line) > cacheKeyLength {
			r.setEncoded(line[:cacheKeyLength], line[cacheKeyLength:])
		}
	}
}

func (r *resultCache) setEncoded(key, value string) {
	if _, exists := r.values[key]; !exists {
		r.keys = append(r.keys, key)
	}
	r.values[key] = value
}

func (r *resultCache) get(key string) (entry cacheEntry, ok bool) {
	r.load()
	value, exists := r.values[key]
	if !exists {
		return cacheEntry{}, false
	}
	err := json.Unmarshal([]byte(value), &entry)
	return entry, err == nil
}

func (r *resultCache) set(key string, entry cacheEntry) {
	r.load()
	value, err := json.Marshal(entry) // fails for a path that is not UTF-8, which is then not cached
	if err == nil && r.values[key] != string(value) {
		r.setEncoded(key, string(value))
		r.isModified = true
	}
}

// save replaces the file. If two processes save at once, the entries of one are lost and computed again.
func (r *resultCache) save(repo *gitstore.Repo) {
	if !r.isModified || r.path == "" || !fsutil.IsDir(filepath.Dir(r.path)) {
		return
	}
	r.isModified = false

	content := []byte(cacheHeader)
	for _, key := range r.keys[max(0, len(r.keys)-maxCacheEntries):] {
		content = append(content, key...)
		content = append(content, r.values[key]...)
		content = append(content, '\n')
	}
	_ = fsutil.WriteFile(r.path, content, repo.AdjustSharedMode(0o644)) // the git directory may be read-only
}
