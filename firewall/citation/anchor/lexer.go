package anchor

import (
	"slices"
	"strings"
)

// lexer is the tokenizer for all languages that have no parser library. It discards white space and comments.
type lexer struct {
	lexicalRules
	language   language
	source     string
	offset     int
	tokens     tokenList
	startsLine bool
	depth      int
	// backtrackBudget is the number of bytes that failed speculative scans can still read.
	backtrackBudget int
	// heredocs has the indexes of the heredoc tokens whose bodies start on the next line.
	heredocs []int
	err      error
}

func tokenize(lang language, source string) (tokenList, error) {
	l := &lexer{
		lexicalRules:    lang.getLexicalRules(),
		language:        lang,
		source:          source,
		tokens:          make(tokenList, 0, min(len(source)/4, maxTokens)),
		startsLine:      true,
		backtrackBudget: 2*len(source) + 1<<16,
	}
	for l.skipTrivia(false) {
		l.scanToken()
	}
	if l.err != nil {
		return nil, l.err
	}

	l.tokens.matchBrackets()
	if lang == languagePython {
		l.tokens = insertPythonLayout(l.tokens, source)
		l.tokens.matchBrackets()
	}
	return l.tokens, nil
}

func (l *lexer) peek(distance int) byte {
	if index := l.offset + distance; index >= 0 && index < len(l.source) {
		return l.source[index]
	}
	return 0
}

func (l *lexer) hasPrefix(prefix string) bool {
	return strings.HasPrefix(l.source[l.offset:], prefix)
}

// findEnd returns the offset after the first terminator at or after start, or the length of the source.
func (l *lexer) findEnd(start int, terminator string) int {
	start = min(start, len(l.source))
	if index := strings.Index(l.source[start:], terminator); index >= 0 {
		return start + index + len(terminator)
	}
	return len(l.source)
}

// skipWhile returns the offset of the first byte at or after start that does not satisfy matches.
func (l *lexer) skipWhile(start int, matches func(byte) bool) int {
	for start < len(l.source) && matches(l.source[start]) {
		start++
	}
	return start
}

// emit appends the source up to end as a token.
func (l *lexer) emit(kind tokenKind, end int) {
	end = min(end, len(l.source))
	l.emitText(kind, end, l.source[l.offset:end])
}

// emitText appends a token that has the given text and extends up to end.
func (l *lexer) emitText(kind tokenKind, end int, text string) {
	end = min(end, len(l.source))
	if len(l.tokens) < maxTokens {
		if len(l.tokens) == cap(l.tokens) {
			// append grows large slices by only a quarter, which copies more.
			l.tokens = slices.Grow(l.tokens, min(len(l.tokens), maxTokens-len(l.tokens)))
		}
		next := token{text: text, start: int32(l.offset), end: int32(end), kind: kind, startsLine: l.startsLine}
		l.tokens = append(l.tokens, next)
	} else if l.err == nil {
		l.err = newLimitError("the token count", maxTokens)
	}
	l.offset = end
	l.startsLine = false
}

// skipTrivia skips white space and comments, and reports whether a token follows.
func (l *lexer) skipTrivia(stopAtNewline bool) bool {
	for l.offset < len(l.source) && l.err == nil {
		char := l.peek(0)
		switch {
		case char == '\n' && stopAtNewline:
			return false
		case char == '\n':
			l.offset++
			l.scanHeredocBodies()
			l.startsLine = true
		case isSpace(char):
			l.offset++
		case char == '\\' && l.peek(1) == '\n':
			l.offset += 2
		case l.lineComment != "" && l.hasPrefix(l.lineComment):
			l.offset = l.skipWhile(l.offset, func(char byte) bool { return char != '\n' })
		case l.hasBlockComments && l.hasPrefix("/*"):
			l.skipBlockComment()
		default:
			return true
		}
	}
	return false
}

func (l *lexer) skipBlockComment() {
	l.offset += 2
	for depth := 1; depth > 0 && l.offset < len(l.source); l.offset++ {
		if l.hasPrefix("*/") {
			depth--
			l.offset++
		} else if l.hasNestedComments && l.hasPrefix("/*") {
			depth++
			l.offset++
		}
	}
}

func (l *lexer) scanToken() {
	if l.scanSpecial != nil && l.scanSpecial(l) {
		return
	}

	char := l.peek(0)
	switch {
	case isDigit(char) || (char == '.' && isDigit(l.peek(1)) && !isWordByte(l.peek(-1)) && l.peek(-1) != ')'):
		l.scanNumber()
	case isWordByte(char):
		l.emit(tokenWord, l.skipWhile(l.offset, isWordByte))
	case char == '"' || char == '\'':
		l.scanString(0)
	case char == '(' || char == '[' || char == '{':
		l.emit(tokenOpen, l.offset+1)
	case char == ')' || char == ']' || char == '}':
		l.emit(tokenClose, l.offset+1)
	case char == '#' && l.hasDirectives && l.startsLine:
		l.scanDirective()
	default:
		l.emit(tokenOperator, l.offset+getOperatorLength(l.source[l.offset:]))
	}
}

// getOperatorLength returns the length of the operator that starts text. ">" is always a token of its own, because it
// also closes type arguments.
func getOperatorLength(text string) int {
	switch text[:min(3, len(text))] {
	case "===", "!==", "...", "**=", "<<=", "&&=", "||=", "??=", "//=", "<=>":
		return 3
	}
	switch text[:min(2, len(text))] {
	case "==", "!=", "<=", "=>", "->", "::", "&&", "||", "??", "?.", "++", "--", "**", "//", "<<", "..", ":=",
		"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=":
		return 2
	}
	return 1
}

func (l *lexer) scanNumber() {
	end := l.offset + 1
	for ; end < len(l.source); end++ {
		char := l.source[end]
		next := l.peek(end - l.offset + 1)
		hasExponentNext := next|0x20 == 'e' && l.language == languagePython
		isPoint := char == '.' && next != '.' && (isDigit(next) || hasExponentNext || !isWordByte(next))
		isSeparator := char == '\'' && l.language == languageC && isWordByte(next)
		if !isWordByte(char) && !isPoint && !isSeparator {
			break
		}
	}

	text := l.source[l.offset:end]
	if l.language != languageTOML {
		text = normalizeNumber(text, l.language)
	}
	l.emitText(tokenLiteral, end, text)
}

// scanString scans a string whose opening quote follows a prefix of prefixLength bytes.
func (l *lexer) scanString(prefixLength int) {
	start := l.offset + prefixLength
	quote := l.source[start : start+1]
	if l.hasTripleQuotes && l.peek(prefixLength+1) == quote[0] && l.peek(prefixLength+2) == quote[0] {
		quote = l.source[start : start+3]
	}

	prefix := l.source[l.offset:start]
	isInterpolated := strings.ContainsAny(prefix, "fFtT$")
	end := l.findStringEnd(start+len(quote), quote, isInterpolated)
	body := strings.TrimSuffix(l.source[start+len(quote):end], quote)

	switch {
	case l.hasEquivalentQuotes:
		letters := []byte(strings.Trim(strings.ToLower(prefix), "u"))
		slices.Sort(letters)
		l.emitText(tokenLiteral, end, string(letters)+normalizeQuotes(body))
	case len(quote) == 3:
		l.emitText(tokenLiteral, end, quote+removeIndentation(body)+quote)
	default:
		l.emit(tokenLiteral, end)
	}
}

// findStringEnd returns the offset after the closing quote. An unterminated single-line string ends with its line.
func (l *lexer) findStringEnd(offset int, quote string, isInterpolated bool) int {
	isMultiline := l.hasMultilineStrings || len(quote) == 3
	for ; offset < len(l.source); offset++ {
		rest := l.source[offset:]
		switch {
		case rest[0] == '\\' && !strings.HasPrefix(rest, `\{`), isInterpolated && strings.HasPrefix(rest, "{{"):
			offset++
		case strings.HasPrefix(rest, quote):
			return offset + len(quote)
		case rest[0] == '\n' && !isMultiline:
			return offset
		case rest[0] == '{' && isInterpolated && !isMultiline:
			offset = l.findInterpolationEnd(offset) - 1
		}
	}
	return len(l.source)
}

// findInterpolationEnd returns the offset after the "}" that matches the "{" at start, or start+1 if there is none.
func (l *lexer) findInterpolationEnd(start int) int {
	depth := 0
	quote := byte(0)
	offset := start
	for ; offset < len(l.source) && l.backtrackBudget > 0; offset++ {
		char := l.source[offset]
		switch {
		case char == '\n':
			quote = 0
		case char == '\\':
			offset++
		case quote != 0 && char == quote:
			quote = 0
		case quote != 0:
		case (char == '"' || char == '\'') && l.source[offset-1] != '$':
			quote = char
		case char == '{':
			depth++
		case char == '}' && depth == 1:
			return offset + 1
		case char == '}':
			depth--
		}
		if char == '\n' && offset-start > 1 && !l.hasMultilineStrings {
			break
		}
	}
	l.backtrackBudget -= offset - start
	return start + 1
}

// scanDirective scans a preprocessor directive as one token, whose text is its tokens separated by spaces.
func (l *lexer) scanDirective() {
	first := len(l.tokens)
	l.emit(tokenDirective, l.offset+1)
	for l.skipTrivia(true) {
		l.scanToken()
	}
	if l.err != nil {
		return
	}

	var texts []string
	for _, part := range l.tokens[first:] {
		texts = append(texts, part.text)
	}
	// A space between a macro's name and "(" makes the parentheses part of its value.
	if l.tokens.is(first+1, "define") && l.tokens.is(first+3, "(") && l.tokens[first+2].end < l.tokens[first+3].start {
		texts[3] = " ("
	}
	l.tokens[first].text = strings.Join(texts, " ")
	l.tokens[first].end = l.tokens[len(l.tokens)-1].end
	l.tokens = l.tokens[:first+1]
}

func isSpace(char byte) bool { return char == ' ' || ('\t' <= char && char <= '\r') }

func isDigit(char byte) bool { return '0' <= char && char <= '9' }

func isUpper(char byte) bool { return 'A' <= char && char <= 'Z' }

func isWordByte(char byte) bool {
	return isDigit(char) || isUpper(char) || ('a' <= char && char <= 'z') || char == '_' || char == '$' || char >= 0x80
}
