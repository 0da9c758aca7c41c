package rules

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"dent8/firewall/citation"
)

// maxLinkCount is the number of symbolic links that one path may traverse.
const maxLinkCount = 40

// WorkTreeSource is the [Source] for the files in a work tree. It opens no special file and nothing in a git directory.
type WorkTreeSource struct {
	Root string
}

// Resolve implements [Source].
func (s WorkTreeSource) Resolve(name string) (string, error) {
	return citation.Resolve(s.Root, name)
}

// ReadDocument implements [Source].
func (s WorkTreeSource) ReadDocument(resolvedPath string) (*Document, error) {
	content, err := citation.ReadFile(s.Root, resolvedPath)
	if err != nil {
		return nil, err
	}
	return Split(content)
}

// ResolveLinks implements [Source.Resolve] for a git tree. readLink returns the target of a path that is a symbolic
// link, and "" for any other path, including a missing one.
func ResolveLinks(name string, readLink func(name string) (string, error)) (string, error) {
	resolved := "."
	remaining := name
	linkCount := 0
	for remaining != "" {
		var component string
		component, remaining, _ = strings.Cut(remaining, "/")
		next := path.Join(resolved, component)
		if !fs.ValidPath(next) {
			return "", fmt.Errorf("resolve %s: the path is outside the repository", name)
		}

		target, err := readLink(next)
		if err != nil {
			return "", err
		}
		if target == "" {
			resolved = next
			continue
		}

		linkCount++
		if linkCount > maxLinkCount || path.IsAbs(target) {
			return "", fmt.Errorf("resolve %s: symbolic link %s is absolute or cyclic", name, next)
		}
		remaining = target + "/" + remaining
	}
	return resolved, nil
}
