package agenthost

import (
	"strings"
	"sync"
)

// Instructions lists the instruction files that a host loads. Paths may occur at any depth and use forward slashes.
type Instructions struct {
	Files []string
	// RuleDirectories are directories in which every file is an instruction file.
	RuleDirectories []string
	// FrontMatter lists the files that the host applies unconditionally only if they start with front matter.
	FrontMatter []FrontMatterRule
	Loading     Loading
}

// A FrontMatterRule specifies the front matter of the files that are below Directory, or whose name ends in Suffix.
type FrontMatterRule struct {
	Directory string
	Suffix    string
	// YAML is the text between the delimiter lines.
	YAML string
}

var listInstructionFiles = sync.OnceValue(func() []string {
	return collectValues(func(h *Host) []string { return h.Instructions.Files })
})

var listRuleDirectories = sync.OnceValue(func() []string {
	return collectValues(func(h *Host) []string { return h.Instructions.RuleDirectories })
})

// InstructionFiles returns the [Instructions.Files] of all hosts.
func InstructionFiles() []string { return listInstructionFiles() }

// RuleDirectories returns the [Instructions.RuleDirectories] of all hosts.
func RuleDirectories() []string { return listRuleDirectories() }

// FormatFrontMatter returns the front matter, with delimiters, that makes a host always apply the instruction file at
// the slash-separated relative path. It returns "" if the file needs none.
func FormatFrontMatter(path string) string {
	for _, rule := range collectValues(func(h *Host) []FrontMatterRule { return h.Instructions.FrontMatter }) {
		matchesSuffix := rule.Suffix != "" && strings.HasSuffix(path, rule.Suffix)
		matchesDirectory := rule.Directory != "" && strings.Contains("/"+path, "/"+rule.Directory+"/")
		if matchesSuffix || matchesDirectory {
			return "---\n" + rule.YAML + "\n---\n"
		}
	}
	return ""
}
