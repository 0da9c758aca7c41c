package ruleindex

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"dent8/contentcheck"
	"dent8/firewall/instructions/rules"
	"dent8/firewall/search"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/internal/agenthost"
	"dent8/internal/primitive"
)

// buildTable returns the encoded table of commit. It reuses the split files of previous, which may be nil. A file that
// cannot be split causes a warning and is omitted.
func buildTable(ctx context.Context, ws *workspace.Workspace, commit gitstore.ID, previous *Index) ([]byte, error) {
	entries, err := ws.Repo.ListTree(ctx, commit)
	if err != nil {
		return nil, err
	}

	source := &commitSource{
		ctx:          ctx,
		repo:         ws.Repo,
		entries:      entries,
		objects:      ws.Repo.NewObjectReader(gitstore.BatchOptions{Offline: true}),
		previous:     previous,
		warnf:        ws.Warnf,
		files:        map[gitstore.ID]*splitFile{},
		dependencies: map[string]bool{},
	}
	defer func() { source.objects.Close() }()

	// The files nearest to the root are loaded first, so that the total size limit omits the deepest ones.
	names := rules.Discover(source, slices.Collect(maps.Keys(entries)))
	slices.SortStableFunc(names, compareDepths)
	files := rules.Load(source, names)
	if source.err != nil {
		return nil, source.err
	}

	for _, file := range files {
		if file.Err == nil {
			file.Err = checkRuleSize(file.Document.Rules) // only now do the rules have a path scope
		}
		if file.Err != nil && !errors.Is(file.Err, fs.ErrNotExist) {
			ws.Warnf("the rules of %s are not served: %v", file.Path, file.Err)
		}
	}
	return encodeRecords(source, collectRules(source, files))
}

func compareDepths(a, b string) int {
	return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/"))
}

// collectRules returns each distinct rule of files once.
func collectRules(source *commitSource, files []*rules.File) []*Rule {
	filesByPath := map[string]*rules.File{}
	for _, file := range files {
		filesByPath[file.Path] = file
	}

	var collected []*Rule
	rulesByID := map[primitive.Hash]*Rule{}
	for _, file := range files {
		if file.Err != nil || contentcheck.FindCredential(append([]string{file.Path}, file.AppliesTo...)...) != "" {
			continue
		}

		origins := listOrigins(file, filesByPath)
		endOffsets := source.files[source.entries[file.Path].ID].EndOffsets
		for index, split := range file.Document.Rules {
			rule := &Rule{
				File:      file.Path,
				Line:      split.Line,
				Text:      split.Text,
				Heading:   split.Heading,
				AppliesTo: split.AppliesTo,
			}
			id := rule.ComputeContentID()
			if original := rulesByID[id]; original != nil {
				rule = original
			} else {
				rulesByID[id] = rule
				collected = append(collected, rule)
			}

			for _, origin := range origins {
				if !origin.IsImported {
					origin.EndOffset = endOffsets[index]
				}
				addOrigin(rule, origin)
			}
		}
	}
	return collected
}

// addOrigin adds origin unless rule has it with an earlier offset. The limit bounds the size of the table if many files
// import each other; its only effect is that a host can receive a rule that it also loads.
func addOrigin(rule *Rule, origin agenthost.Origin) {
	const maxOrigins = 32

	isKnown := slices.ContainsFunc(rule.Origins, func(known agenthost.Origin) bool {
		return known.File == origin.File && known.IsImported == origin.IsImported
	})
	if !isKnown && len(rule.Origins) < maxOrigins {
		rule.Origins = append(rule.Origins, origin)
	}
}

// listOrigins returns the names of file, and those of the instruction files that import it directly or indirectly.
func listOrigins(file *rules.File, filesByPath map[string]*rules.File) []agenthost.Origin {
	var origins []agenthost.Origin
	addNames := func(named *rules.File) {
		hasGlobs := len(named.Document.FrontMatter.Globs) > 0
		for _, name := range named.Names {
			origins = append(origins, agenthost.Origin{File: name, IsImported: named != file, HasGlobs: hasGlobs})
		}
	}
	addNames(file)

	isVisited := map[string]bool{file.Path: true}
	importedFiles := []*rules.File{file}
	for range rules.MaxImportDepth {
		var importers []*rules.File
		for _, imported := range importedFiles {
			for _, importerPath := range imported.ImportedBy {
				if !isVisited[importerPath] {
					isVisited[importerPath] = true
					importers = append(importers, filesByPath[importerPath])
					addNames(filesByPath[importerPath])
				}
			}
		}
		importedFiles = importers
	}
	return origins
}

func encodeRecords(source *commitSource, collected []*Rule) ([]byte, error) {
	var records []record
	var encodeErr error
	addJSON := func(key string, value any) {
		encoded, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
		encodeErr = errors.Join(encodeErr, err)
		records = append(records, record{key: key, value: encoded})
	}

	totals := summary{Version: formatCacheVersion(), RuleCount: len(collected), AbsentFiles: source.absentFiles}
	postings := map[string][]byte{}
	for index, rule := range collected {
		id := search.DocumentID(index + 1)
		document := search.Document{ID: id, Text: rule.Text, Heading: rule.Heading, AppliesTo: rule.AppliesTo}
		entry := search.Analyze(document)
		for term, posting := range entry.Postings {
			postings[term] = search.AppendEncodedPosting(postings[term], posting)
		}
		rule.Length = entry.Details.Length
		totals.TotalLength += rule.Length

		scanHash := rule.ComputeScanHash()
		addJSON(formatRuleKey(id), rule)
		addJSON(scanHashPrefix+string(scanHash[:]), id)
	}

	for term, value := range postings {
		records = append(records, record{key: termPrefix + term, value: value})
	}
	for id, file := range source.files {
		addJSON(blobPrefix+string(id), file)
	}
	addJSON(summaryKey, totals)

	dependencyList := strings.Join(slices.Collect(maps.Keys(source.dependencies)), "\x00")
	records = append(records, record{key: dependenciesKey, value: []byte(dependencyList)})
	return encodeTable(records), encodeErr
}
