package anchor

import "fmt"

const (
	// maxTokens limits the memory that one file's tokens use.
	maxTokens = 4 << 20
	// maxScopeDepth is the nesting depth beyond which symbols are not collected.
	maxScopeDepth = 32
	// maxNestingDepth limits recursion, here and in parser libraries.
	maxNestingDepth = 1000
	// maxNameLength is the length in bytes above which a qualified name is not collected.
	maxNameLength = 1024
)

func newLimitError(quantity string, limit int) error {
	return fmt.Errorf("%w: %s is above %d", LimitExceeded, quantity, limit)
}

// getMaxParseSize returns the size in bytes above which a file is not parsed. It is lower for the parser libraries
// whose time or stack use grows faster than that of the tokenizer.
func (l language) getMaxParseSize() int {
	switch l {
	case languageMarkdown, languageTOML, languageMake, languageShell:
		return 2 << 20
	case languageYAML:
		return 4 << 20
	default:
		return MaxFileSize
	}
}
