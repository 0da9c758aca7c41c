package anchor

import "strings"

// scanJavaScript scans a template literal, a regular expression, a private name or a JSX element.
func (l *lexer) scanJavaScript() bool {
	switch l.peek(0) {
	case '`':
		l.scanTemplate()
		return true
	case '#':
		l.emit(tokenWord, l.skipWhile(l.offset+1, isWordByte))
		return true
	case '/':
		return l.expectsOperand() && l.scanRegularExpression()
	case '<':
		return l.language == languageJSX && l.expectsOperand() && l.tryScanElement()
	default:
		return false
	}
}

// expectsOperand reports whether an expression can start after the last token.
func (l *lexer) expectsOperand() bool {
	last := len(l.tokens) - 1
	switch l.tokens.at(last).kind {
	case tokenWord:
		isKeyword := l.tokens.is(last, "return", "typeof", "case", "in", "of", "yield", "await",
			"else", "void", "default")
		return isKeyword && !l.tokens.is(last-1, ".")
	case tokenOperator:
		isNonNullAssertion := l.tokens.is(last, "!") && l.peek(-1) != '!'
		return !l.tokens.is(last, "++", "--") && !isNonNullAssertion
	case tokenClose:
		return l.startsLine && l.tokens.is(last, "}")
	default:
		return l.tokens.at(last).kind != tokenLiteral
	}
}

func (l *lexer) scanRegularExpression() bool {
	isInClass := false
	end := l.offset + 1
	for ; end < len(l.source) && l.source[end] != '\n' && l.backtrackBudget > 0; end++ {
		switch char := l.source[end]; {
		case char == '\\':
			end++
		case char == '[' || char == ']':
			isInClass = char == '['
		case char == '/' && !isInClass:
			l.emit(tokenLiteral, l.skipWhile(end+1, isWordByte))
			return true
		}
	}
	l.backtrackBudget -= end - l.offset
	return false
}

func (l *lexer) scanTemplate() {
	l.emit(tokenOpen, l.offset+1)
	for end := l.offset; end < len(l.source) && l.err == nil; {
		switch {
		case l.source[end] == '\\':
			end += 2
		case l.source[end] == '`':
			l.emitText(tokenLiteral, end, `"`+l.source[l.offset:end]+`"`)
			l.emit(tokenClose, end+1)
			return
		case strings.HasPrefix(l.source[end:], "${"):
			l.emitText(tokenLiteral, end+1, `"`+l.source[l.offset:end]+`"`)
			l.scanEmbeddedCode()
			end = l.offset
		default:
			end++
		}
	}
	if l.offset < len(l.source) {
		l.emit(tokenLiteral, len(l.source))
	}
}

// enterNesting increments l.depth, and sets l.err if that exceeds the limit.
func (l *lexer) enterNesting() {
	l.depth++
	if l.depth > maxNestingDepth {
		l.err = newLimitError("the nesting depth", maxNestingDepth)
	}
}

// scanEmbeddedCode scans from a "{" to the matching "}".
func (l *lexer) scanEmbeddedCode() {
	l.enterNesting()
	for braceDepth := 0; l.skipTrivia(false); {
		switch l.peek(0) {
		case '{':
			braceDepth++
		case '}':
			braceDepth--
		}
		l.scanToken()
		if braceDepth == 0 {
			break
		}
	}
	l.depth--
}

// tryScanElement scans a JSX element, and backtracks if the "<" starts type parameters instead.
func (l *lexer) tryScanElement() bool {
	if l.backtrackBudget <= 0 {
		return false
	}

	start := l.offset
	tokenCount := len(l.tokens)
	startsLine := l.startsLine
	if l.scanElement() {
		return true
	}

	l.backtrackBudget -= l.offset - start
	l.offset = start
	l.tokens = l.tokens[:tokenCount]
	l.startsLine = startsLine
	return false
}

func (l *lexer) scanElement() bool {
	l.enterNesting()
	defer func() { l.depth-- }()

	l.emitText(tokenOpen, l.offset+1, elementOpenText)
	for l.skipTrivia(false) {
		switch char := l.peek(0); {
		case l.hasPrefix("/>"):
			l.emitText(tokenClose, l.offset+2, elementCloseText)
			return true
		case char == '>':
			l.emit(tokenLiteral, l.offset+1)
			return l.scanElementChildren()
		case char == '<':
			l.emit(tokenLiteral, l.findEnd(l.offset, ">"))
		case char == '{':
			l.scanEmbeddedCode()
		case char == '"' || char == '\'':
			end := l.findEnd(l.offset+1, string(char))
			l.emitText(tokenLiteral, end, `"`+strings.TrimSuffix(l.source[l.offset+1:end], string(char))+`"`)
		case isWordByte(char) || strings.IndexByte("=-.:", char) >= 0:
			l.emit(tokenLiteral, max(l.offset+1, l.skipWhile(l.offset, isWordByte)))
		default:
			return false
		}
	}
	return false
}

func (l *lexer) scanElementChildren() bool {
	for l.err == nil {
		l.offset = l.skipWhile(l.offset, isSpace)
		switch char := l.peek(0); {
		case l.offset == len(l.source) || char == '>' || char == '}':
			return false
		case l.hasPrefix("</"):
			l.emitText(tokenClose, l.findEnd(l.offset, ">"), elementCloseText)
			return true
		case char == '<':
			if !l.scanElement() {
				return false
			}
		case l.hasPrefix(`{" "}`) || l.hasPrefix(`{' '}`):
			l.offset += len(`{" "}`)
		case char == '{':
			tokenCount := len(l.tokens)
			l.scanEmbeddedCode()
			if isComment := len(l.tokens) == tokenCount+2; isComment {
				l.tokens = l.tokens[:tokenCount]
			}
		default:
			end := l.skipWhile(l.offset, isElementTextByte)
			l.emitText(tokenLiteral, end, "'"+l.source[l.offset:end])
		}
	}
	return false
}

func isElementTextByte(char byte) bool {
	return !isSpace(char) && strings.IndexByte("<>{}", char) < 0
}
