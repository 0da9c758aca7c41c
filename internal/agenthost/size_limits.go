package agenthost

import (
	"slices"
	"strings"
)

// A SizeLimit is the amount of instruction text that a host reads in its default configuration.
type SizeLimit struct {
	// Host is the product name.
	Host string
	// Files are the base names to which the limit applies, in the host's order of preference.
	Files           []string
	RuleDirectories []string
	// MaxSize counts characters unless IsInBytes is true.
	MaxSize   int
	IsInBytes bool
	// IncludesAncestors is true if the limit applies to the sum of one file per directory, from the root down.
	IncludesAncestors bool
}

// ListSizeLimits returns the limits past which hosts drop text.
func ListSizeLimits() []SizeLimit {
	return []SizeLimit{
		{
			Host:              "Codex",
			Files:             []string{"AGENTS.override.md", "AGENTS.md"},
			MaxSize:           32 << 10, // project_doc_max_bytes
			IsInBytes:         true,
			IncludesAncestors: true,
		},
		{Host: "Windsurf", RuleDirectories: []string{".windsurf/rules"}, MaxSize: 12_000},
	}
}

// AppliesTo reports whether the limit applies to the file at the slash-separated relative path.
func (l SizeLimit) AppliesTo(path string) bool {
	hasName := func(file string) bool { return strings.HasSuffix("/"+path, "/"+file) }
	isUnder := func(directory string) bool { return strings.Contains("/"+path, "/"+directory+"/") }
	return slices.ContainsFunc(l.Files, hasName) || slices.ContainsFunc(l.RuleDirectories, isUnder)
}
