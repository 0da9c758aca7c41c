package ruleindex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"dent8/contentcheck"
	"dent8/firewall/instructions/rules"
	"dent8/gitstore"
)

const (
	// maxFileBytes is the size limit of one instruction file.
	maxFileBytes = 1 << 20
	// maxRuleBytes limits the rules of one file, in which headings, lead-ins and path scopes are repeated.
	maxRuleBytes = 2 << 20
	// maxTotalBytes is the size of all rules after which no further file is read.
	maxTotalBytes = 8 << 20
)

// A splitFile is the cached result of splitting one blob.
type splitFile struct {
	// Document omits the rules that contain a credential.
	Document *rules.Document `json:"document"`
	// EndOffsets has the byte offset of the end of each rule of Document.
	EndOffsets []int `json:"end_offsets"`
}

// A commitSource is the [rules.Source] for one commit. It records what it reads.
type commitSource struct {
	ctx     context.Context
	repo    *gitstore.Repo
	entries map[string]gitstore.TreeEntry
	objects *gitstore.ObjectReader
	// previous is the index of another commit, or nil.
	previous *Index
	warnf    func(format string, args ...any)

	files      map[gitstore.ID]*splitFile
	totalBytes int
	// dependencies are the paths whose change can change the result, whether or not they exist. A path that ends with a
	// slash denotes everything under it.
	dependencies map[string]bool
	absentFiles  []string
	// err is the first failure that a later attempt may not have. The result must then not be cached.
	err error
}

// Resolve implements [rules.Source].
func (s *commitSource) Resolve(name string) (string, error) {
	resolvedPath, err := rules.ResolveLinks(name, func(component string) (string, error) {
		s.dependencies[component] = true
		if !s.entries[component].IsSymlink {
			return "", nil
		}
		target, err := s.readBlob(component)
		return string(target), err
	})

	if _, isFile := s.entries[resolvedPath]; err == nil && !isFile {
		s.dependencies[resolvedPath+"/"] = true
	}
	return resolvedPath, err
}

// ReadDocument implements [rules.Source].
func (s *commitSource) ReadDocument(resolvedPath string) (*rules.Document, error) {
	entry, exists := s.entries[resolvedPath]
	if !exists {
		return nil, fs.ErrNotExist
	}
	if s.totalBytes > maxTotalBytes {
		return nil, fmt.Errorf("the instruction files exceed the total limit of %d bytes", maxTotalBytes)
	}

	file := s.findSplitFile(entry.ID)
	if file == nil {
		var err error
		file, err = s.splitBlob(resolvedPath)
		if err != nil {
			return nil, err
		}
	}

	s.files[entry.ID] = file
	s.totalBytes += measureRules(file.Document.Rules)
	return file.Document, nil
}

// findSplitFile returns the cached result for a blob, or nil.
func (s *commitSource) findSplitFile(id gitstore.ID) *splitFile {
	if file := s.files[id]; file != nil || s.previous == nil {
		return file
	}

	file := &splitFile{}
	if found, _ := s.previous.readJSON(blobPrefix+string(id), file); !found { // a corrupt record is a cache miss
		return nil
	}
	return file
}

func (s *commitSource) splitBlob(name string) (*splitFile, error) {
	content, err := s.readBlob(name)
	if err != nil {
		return nil, err
	}
	document, err := rules.Split(content)
	if err != nil {
		return nil, err
	}
	if err := checkRuleSize(document.Rules); err != nil {
		return nil, err
	}

	document.FrontMatter.Description = "" // each rule's heading contains it
	document.Skipped = nil
	document.Rules = slices.DeleteFunc(document.Rules, func(rule rules.Rule) bool {
		kind := contentcheck.FindCredential(rule.Heading, rule.Text)
		if kind != "" {
			s.warnf("%s:%d: the rule contains %s and is not served", name, rule.Line, kind)
		}
		return kind != ""
	})

	lineEnds := []int{0}
	for line := range bytes.Lines(content) {
		lineEnds = append(lineEnds, lineEnds[len(lineEnds)-1]+len(line))
	}
	file := &splitFile{Document: document}
	for index, rule := range document.Rules {
		document.Rules[index].Text = replaceInvalidUTF8(rule.Text)
		document.Rules[index].Heading = replaceInvalidUTF8(rule.Heading)
		file.EndOffsets = append(file.EndOffsets, lineEnds[min(rule.LastLine, len(lineEnds)-1)])
	}
	return file, nil
}

// readBlob returns the content of the entry name. For a blob that a partial clone has not fetched, it returns
// [fs.ErrNotExist].
func (s *commitSource) readBlob(name string) ([]byte, error) {
	object, err := s.objects.Read(s.ctx, string(s.entries[name].ID), maxFileBytes)
	switch {
	case err == nil:
		return object.Data, nil
	case errors.Is(err, gitstore.ErrObjectTooLarge):
		return nil, fmt.Errorf("the file exceeds the limit of %d bytes", maxFileBytes)
	case !errors.Is(err, gitstore.ErrObjectMissing):
		// Some versions of git exit instead of reporting that a promised object is missing.
		s.objects = s.repo.NewObjectReader(gitstore.BatchOptions{Offline: true})
	}

	if s.ctx.Err() == nil && !isCheckedOut(s.repo, name) {
		s.absentFiles = append(s.absentFiles, name)
		return nil, fs.ErrNotExist
	}
	if s.err == nil {
		s.err = fmt.Errorf("read %s at HEAD: %w", name, err)
	}
	return nil, err
}

// measureRules returns the total size of the texts, headings and path scopes of the rules of one file.
func measureRules(fileRules []rules.Rule) int {
	if len(fileRules) == 0 {
		return 0
	}

	size := len(fileRules) * len(strings.Join(fileRules[0].AppliesTo, ","))
	for _, rule := range fileRules {
		size += len(rule.Text) + len(rule.Heading)
	}
	return size
}

func checkRuleSize(fileRules []rules.Rule) error {
	if size := measureRules(fileRules); size > maxRuleBytes {
		return fmt.Errorf("with their headings and path scopes they have %d bytes; the limit is %d", size, maxRuleBytes)
	}
	return nil
}

func replaceInvalidUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
