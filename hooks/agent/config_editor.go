package agent

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"dent8/hooks/agent/jsonc"
)

// A configEditor manages dent8's entries in the content of one settings file. A missing file has the content "".
type configEditor interface {
	// addEntries returns content with the missing entries added, and those of an earlier version updated.
	addEntries(content string) (string, error)
	// removeEntries returns content without the entries, or "" if nothing else remains.
	removeEntries(content string) (string, error)
	// hasEntries reports whether content contains at least one entry.
	hasEntries(content string) (bool, error)
}

// A schemaEditor adds "$schema" to a file that its configEditor creates, so that the host does not modify the file to
// insert it. The member is not the first, which distinguishes it from one that the user or the host wrote.
type schemaEditor struct {
	configEditor
	url string
}

func (e schemaEditor) addEntries(content string) (string, error) {
	edited, err := e.configEditor.addEntries(content)
	if err != nil || content != "" {
		return edited, err
	}
	return editJSON(edited, func(root jsonc.Node) error { return root.Add("$schema", strconv.Quote(e.url)) })
}

func (e schemaEditor) removeEntries(content string) (string, error) {
	file, err := jsonc.Parse(content)
	if err != nil {
		return "", err
	}
	isOwnSchema := slices.IndexFunc(file.Root().Children(), file.Root().Get("$schema").IsSame) > 0

	edited, err := e.configEditor.removeEntries(content)
	if err != nil || !isOwnSchema {
		return edited, err
	}
	return editJSON(edited, func(root jsonc.Node) error {
		if len(root.Children()) == 1 {
			root.Remove(root.Get("$schema").IsSame)
		}
		return nil
	})
}

// editJSON returns content after edit has modified its root object. It returns content byte for byte if edit changes
// nothing, and "" if edit leaves an empty object.
func editJSON(content string, edit func(root jsonc.Node) error) (string, error) {
	file, err := jsonc.Parse(content)
	if err != nil {
		return "", err
	}

	before := file.String()
	if err := edit(file.Root()); err != nil {
		return "", err
	}
	after := file.String()

	switch {
	case after == before:
		return content, nil
	case strings.TrimSpace(strings.TrimPrefix(after, "\ufeff")) == "{}":
		return "", nil
	}
	return after, nil
}

// pruneChildren removes the children of container for which shouldRemove returns true, and reports whether that made
// container empty.
func pruneChildren(container jsonc.Node, shouldRemove func(jsonc.Node) bool) bool {
	return container.Remove(shouldRemove) && container.IsEmpty()
}

// Limits on the nesting depth of a TOML file, in which the parser's cost is quadratic.
const (
	maxTOMLBraces      = 1000
	maxTOMLBrackets    = 10000
	maxTOMLDotsPerLine = 1000
)

var errTOMLTooComplex = errors.New("too many dots, braces or brackets to parse as TOML")

func parseTOML(content string) (map[string]any, error) {
	hasTooManyDots := slices.ContainsFunc(strings.Split(content, "\n"), func(line string) bool {
		return strings.Count(line, ".") > maxTOMLDotsPerLine
	})
	if hasTooManyDots || strings.Count(content, "{") > maxTOMLBraces || strings.Count(content, "[") > maxTOMLBrackets {
		return nil, fmt.Errorf("%w; the limits are %d per line, %d and %d",
			errTOMLTooComplex, maxTOMLDotsPerLine, maxTOMLBraces, maxTOMLBrackets)
	}

	table := map[string]any{}
	_, err := toml.Decode(content, &table)
	return table, err
}
