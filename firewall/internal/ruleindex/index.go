// Package ruleindex is the search index of the rules in the instruction files of the commit at HEAD.
//
// Each work tree has one cache file, which also stores the split form of every instruction file by blob ID. While HEAD
// is unchanged, opening the index starts no process. After a commit that changes no instruction file it starts one,
// and otherwise only the changed blobs are split again. The file is never modified in place, and deleting it loses
// nothing. A rule that contains a credential is not indexed. Scanners are the caller's responsibility.
package ruleindex

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"strconv"

	"dent8/firewall/search"
	"dent8/gitstore"
	"dent8/internal/primitive"
)

// The keys of the table, and the prefixes of its keys.
const (
	summaryKey      = "summary"
	dependenciesKey = "dependencies"
	termPrefix      = "t" // term: postings
	rulePrefix      = "r" // document ID: Rule
	scanHashPrefix  = "h" // scan hash: document ID
	blobPrefix      = "b" // blob ID: splitFile
)

// A summary is the record that every read loads.
type summary struct {
	Version     string `json:"version"`
	RuleCount   int    `json:"rule_count"`
	TotalLength int    `json:"total_length"`
	// AbsentFiles are the files whose blobs a partial clone has not fetched, because they are not checked out.
	AbsentFiles []string `json:"absent_files,omitempty"`
}

// An Index is the partition of the rules of one commit. It implements [search.Index]; document IDs ascend in order of
// file and line. Every error of its methods wraps [ErrCorrupt]. It is not safe for concurrent use.
type Index struct {
	commit  gitstore.ID
	table   *table
	summary summary
	// file is nil if the table is in memory.
	file        *os.File
	loadedRules map[search.DocumentID]*Rule
}

// Close releases the cache file. It does nothing if ix is nil.
func (ix *Index) Close() {
	if ix != nil && ix.file != nil {
		_ = ix.file.Close() // the file is read-only
	}
}

// readJSON decodes the record key into target, and reports whether it exists.
func (ix *Index) readJSON(key string, target any) (bool, error) {
	value, err := ix.table.readValue(key)
	if value == nil {
		return false, err
	}
	if err := json.Unmarshal(value, target); err != nil {
		return false, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return true, nil
}

// Statistics implements [search.Index].
func (ix *Index) Statistics() (search.Statistics, error) {
	return search.Statistics{DocumentCount: ix.summary.RuleCount, TotalLength: ix.summary.TotalLength}, nil
}

// AppendPostings implements [search.Index].
func (ix *Index) AppendPostings(buffer []search.Posting, term string) ([]search.Posting, error) {
	value, err := ix.table.readValue(termPrefix + term)
	if err != nil {
		return buffer, err
	}

	buffer, err = search.AppendDecodedPostings(buffer, value)
	if err != nil {
		return buffer, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return buffer, nil
}

// Details implements [search.Index].
func (ix *Index) Details(id search.DocumentID) (search.Details, bool, error) {
	rule, err := ix.LoadRule(id)
	if err != nil {
		return search.Details{}, false, err
	}
	return search.Details{Length: rule.Length, AppliesTo: normalizeScope(rule.AppliesTo)}, true, nil
}

// LoadRule returns the rule whose ID came from this index.
func (ix *Index) LoadRule(id search.DocumentID) (*Rule, error) {
	if rule := ix.loadedRules[id]; rule != nil {
		return rule, nil
	}

	rule := &Rule{}
	found, err := ix.readJSON(formatRuleKey(id), rule)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("%w: rule %d is missing", ErrCorrupt, id)
	}
	ix.loadedRules[id] = rule
	return rule, nil
}

// FindByScanHashes returns the IDs of the rules whose [Rule.ComputeScanHash] is among hashes.
func (ix *Index) FindByScanHashes(hashes []primitive.Hash) ([]search.DocumentID, error) {
	var ids []search.DocumentID
	for _, hash := range hashes {
		var id search.DocumentID
		found, err := ix.readJSON(scanHashPrefix+string(hash[:]), &id)
		if err != nil {
			return nil, err
		}
		if found {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func formatRuleKey(id search.DocumentID) string {
	return rulePrefix + strconv.FormatUint(uint64(id), 10)
}

// normalizeScope returns the canonical forms of the valid globs.
func normalizeScope(globs []string) []string {
	var scope []string
	for _, glob := range globs {
		if normalized, err := search.NormalizeGlob(glob); err == nil {
			scope = append(scope, normalized)
		}
	}
	return scope
}
