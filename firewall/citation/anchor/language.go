package anchor

import (
	"path"
	"strings"
)

type language int

const (
	languagePlain language = iota
	languageGo
	languageTypeScript
	languageJSX // JavaScript and TSX
	languagePython
	languageRust
	languageJava
	languageC // C and C++
	languageCSharp
	languageRuby
	languageShell
	languageMake
	languageMarkdown
	languageJSON
	languageYAML
	languageTOML
	languageCSS
)

func detectLanguage(filePath, source string) language {
	name := strings.ToLower(path.Base(filePath))
	switch name {
	case "makefile", "gnumakefile", "makefile.am", "makefile.in":
		return languageMake
	case "gemfile", "rakefile", "vagrantfile", "podfile":
		return languageRuby
	case "cargo.lock", "poetry.lock", "uv.lock", "pipfile":
		return languageTOML
	case ".babelrc", ".swcrc", "composer.lock", "pipfile.lock", "flake.lock", "bun.lock":
		return languageJSON
	case ".prettierrc", ".eslintrc", ".clang-format", ".clang-tidy":
		if strings.HasPrefix(strings.TrimSpace(source), "{") {
			return languageJSON
		}
		return languageYAML
	}

	if detected := getLanguageByName(strings.TrimPrefix(path.Ext(name), ".")); detected != languagePlain {
		return detected
	}

	firstLine, _, _ := strings.Cut(source, "\n")
	if strings.HasPrefix(firstLine, "#!") {
		for word := range strings.FieldsSeq(firstLine) {
			interpreter := strings.TrimRight(path.Base(word), "0123456789.")
			if detected := getLanguageByName(interpreter); detected != languagePlain {
				return detected
			}
		}
	}
	return languagePlain
}

// getLanguageByName returns the language for a file extension, an interpreter or the info string of a code block.
func getLanguageByName(name string) language {
	switch name {
	case "go":
		return languageGo
	case "ts", "mts", "cts", "typescript":
		return languageTypeScript
	case "js", "jsx", "mjs", "cjs", "tsx", "node", "javascript":
		return languageJSX
	case "py", "pyi", "pyw", "bzl", "python":
		return languagePython
	case "rs", "rust":
		return languageRust
	case "java":
		return languageJava
	case "c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "inl", "ipp", "tcc", "cu", "cuh":
		return languageC
	case "cs":
		return languageCSharp
	case "rb", "rake", "gemspec", "ru", "ruby":
		return languageRuby
	case "sh", "bash", "dash", "ksh", "zsh", "bats", "bashrc", "zshrc", "envrc":
		return languageShell
	case "mk", "mak", "make":
		return languageMake
	case "md", "markdown", "mdx", "mdc":
		return languageMarkdown
	case "json", "jsonc", "code-workspace", "webmanifest":
		return languageJSON
	case "yaml", "yml":
		return languageYAML
	case "toml":
		return languageTOML
	case "css":
		return languageCSS
	default:
		return languagePlain
	}
}

func (l language) isJavaScript() bool {
	return l == languageTypeScript || l == languageJSX
}

// hasUnorderedOverloads is false for the languages in which a later definition overrides an earlier one.
func (l language) hasUnorderedOverloads() bool {
	return l == languageJava || l == languageC || l == languageCSharp || l == languageRust
}

func (l language) isData() bool {
	return l == languageJSON || l == languageYAML || l == languageTOML
}

// lexicalRules configures the tokenizer for one language.
type lexicalRules struct {
	lineComment       string
	hasBlockComments  bool
	hasNestedComments bool
	hasDirectives     bool
	hasTripleQuotes   bool
	// hasMultilineStrings is true if an ordinary string can contain a line break.
	hasMultilineStrings bool
	// hasEquivalentQuotes is true if 'a' and "a" are the same value.
	hasEquivalentQuotes bool
	// scanSpecial scans a token that only this language has, and reports whether it advanced.
	scanSpecial func(*lexer) bool
}

func (l language) getLexicalRules() lexicalRules {
	rules := lexicalRules{lineComment: "//", hasBlockComments: true}
	switch l {
	case languageGo:
		rules.scanSpecial = (*lexer).scanGo
	case languageTypeScript, languageJSX:
		rules.hasEquivalentQuotes = true
		rules.scanSpecial = (*lexer).scanJavaScript
	case languageRust:
		rules.hasNestedComments = true
		rules.hasMultilineStrings = true
		rules.scanSpecial = (*lexer).scanRust
	case languageJava:
		rules.hasTripleQuotes = true
	case languageC:
		rules.hasDirectives = true
		rules.scanSpecial = (*lexer).scanC
	case languageCSharp:
		rules.hasDirectives = true
		rules.scanSpecial = (*lexer).scanCSharp
	case languageCSS:
		return lexicalRules{hasBlockComments: true, hasEquivalentQuotes: true}
	case languagePython, languageTOML:
		rules = lexicalRules{lineComment: "#", hasTripleQuotes: true, hasEquivalentQuotes: true}
		rules.scanSpecial = (*lexer).scanPython
		if l == languageTOML {
			rules.scanSpecial = (*lexer).scanTOML
		}
	case languageRuby:
		return lexicalRules{lineComment: "#", hasMultilineStrings: true, scanSpecial: (*lexer).scanRuby}
	}
	return rules
}

// parseCode tokenizes source, collects its definitions and normalizes the tokens.
func parseCode(lang language, source string) (outline, error) {
	tokens, err := tokenize(lang, source)
	if err != nil {
		return outline{}, err
	}

	c := &collector{tokenList: tokens, language: lang}
	switch lang {
	case languageGo:
		c.collectGo(source)
	case languageTypeScript, languageJSX:
		c.collectJavaScript(0, len(tokens), scope{})
	case languagePython:
		c.collectPython(0, len(tokens), scope{})
	case languageRust:
		c.collectRust(0, len(tokens), scope{})
	case languageJava, languageC, languageCSharp:
		c.collectMacros()
		c.collectCFamily(0, len(tokens), scope{})
	case languageRuby:
		c.collectRuby()
	}

	normalizeTokens(lang, tokens)
	return outline{stream: newTokenStream(tokens), definitions: c.definitions}, nil
}
