package anchor

import "strings"

// scanRuby scans the tokens whose syntax differs from that of the C family.
func (l *lexer) scanRuby() bool {
	char := l.peek(0)
	isLineStart := l.offset == 0 || l.peek(-1) == '\n'

	switch {
	case isLineStart && l.hasPrefix("=begin"):
		l.offset = l.skipWhile(l.findEnd(l.offset, "\n=end"), func(char byte) bool { return char != '\n' })
	case isLineStart && l.hasPrefix("__END__\n"):
		l.emit(tokenLiteral, len(l.source))
	case char == '$' && !isWordByte(l.peek(1)):
		l.emit(tokenLiteral, l.offset+2)
	case char == ':' && l.peek(1) != ':' && !isWordByte(l.peek(-1)) && strings.IndexByte("/`%", l.peek(1)) >= 0:
		l.emit(tokenLiteral, l.offset+2)
	case char == '@' || (isWordByte(char) && !isDigit(char)) || (char == ':' && isWordByte(l.peek(1))):
		l.scanRubyWord()
	case char == '"' || char == '\'' || (char == '`' && !l.tokens.is(len(l.tokens)-1, "def", ".")):
		end := l.findRubyLiteralEnd(l.offset, char != '\'')
		text := l.source[l.offset:end]
		if char == '\'' && !strings.Contains(text, `\`) && !strings.Contains(text, "#{") {
			text = `"` + strings.Trim(text, "'") + `"`
		}
		l.emitText(tokenLiteral, end, text)
	case char == '<':
		return l.scanHeredocStart()
	case char == '/' && l.expectsRubyOperand():
		l.emit(tokenLiteral, l.skipWhile(l.findRubyLiteralEnd(l.offset, true), isWordByte))
	case char == '%' && l.expectsRubyOperand():
		return l.scanPercentLiteral()
	case char == '?' && l.peek(1) == '\\':
		l.emit(tokenLiteral, l.offset+3)
	case char == '?' && l.expectsRubyOperand() && !isSpace(l.peek(1)) && !isWordByte(l.peek(2)):
		l.emit(tokenLiteral, l.offset+2)
	default:
		return false
	}
	return true
}

// scanRubyWord scans an identifier, variable, symbol or label. Only an identifier is a tokenWord.
func (l *lexer) scanRubyWord() {
	sigilLength := 1
	if l.hasPrefix("@@") {
		sigilLength++
	}
	length := l.skipWhile(l.offset+sigilLength, isWordByte) - l.offset
	if suffix := l.peek(length); (suffix == '?' || suffix == '!') && l.peek(length+1) != '=' {
		length++
	}

	switch {
	case l.peek(0) == ':' || l.peek(0) == '@':
		l.emit(tokenLiteral, l.offset+length)
	case l.peek(length) == ':' && l.peek(length+1) != ':':
		l.emit(tokenOperator, l.offset+length+1)
	default:
		l.emit(tokenWord, l.offset+length)
	}
}

// expectsRubyOperand reports whether a literal can start here, as opposed to a binary operator.
func (l *lexer) expectsRubyOperand() bool {
	last := len(l.tokens) - 1
	switch kind := l.tokens.at(last).kind; {
	case l.startsLine:
		return true
	case l.tokens.is(last, "def", "."):
		return false
	case kind == tokenWord:
		isArgument := isSpace(l.peek(-1)) && !isSpace(l.peek(1)) && l.peek(1) != '='
		return isArgument || l.tokens.is(last, "if", "elsif", "unless", "when", "and", "or", "not", "while", "return")
	default:
		return kind == tokenOperator || kind == tokenOpen
	}
}

func (l *lexer) scanPercentLiteral() bool {
	length := 1
	if strings.IndexByte("qQwWiIrsx", l.peek(1)) >= 0 {
		length++
	}
	if delimiter := l.peek(length); delimiter == 0 || isWordByte(delimiter) || isSpace(delimiter) {
		return false
	}

	end := l.findRubyLiteralEnd(l.offset+length, strings.IndexByte("qwis", l.peek(1)) < 0)
	if isWordList := strings.IndexByte("wWiI", l.peek(1)) >= 0; isWordList && end > l.offset+3 {
		l.emitText(tokenLiteral, end, l.source[l.offset:l.offset+2]+"["+collapseSpace(l.source[l.offset+3:end-1])+"]")
	} else {
		l.emit(tokenLiteral, end)
	}
	return true
}

// findRubyLiteralEnd returns the offset after the literal whose opening delimiter is at start.
func (l *lexer) findRubyLiteralEnd(start int, isInterpolated bool) int {
	opening := l.source[start]
	closing := opening
	if index := strings.IndexByte("([{<", opening); index >= 0 {
		closing = ")]}>"[index]
	}

	depth := 1
	for offset := start + 1; offset < len(l.source); offset++ {
		switch char := l.source[offset]; {
		case char == '\\':
			offset++
		case isInterpolated && strings.HasPrefix(l.source[offset:], "#{"):
			offset = l.findInterpolationEnd(offset+1) - 1
		case char == closing && depth == 1:
			return offset + 1
		case char == closing:
			depth--
		case char == opening:
			depth++
		}
	}
	return len(l.source)
}

func (l *lexer) scanHeredocStart() bool {
	length := 2
	if l.peek(2) == '~' || l.peek(2) == '-' {
		length++
	}
	first := l.peek(length)
	isQuoted := first == '"' || first == '\'' || first == '`'
	isBare := isUpper(first) || first == '_' || (length == 3 && isWordByte(first) && !isDigit(first))
	if !l.hasPrefix("<<") || (!isQuoted && !isBare) || (length == 2 && !l.expectsRubyOperand()) {
		return false
	}

	end := l.skipWhile(l.offset+length, isWordByte)
	if isQuoted {
		end = l.findEnd(l.offset+length+1, string(first))
	}
	l.heredocs = append(l.heredocs, len(l.tokens))
	l.emit(tokenLiteral, end)
	return true
}

// scanHeredocBodies scans the bodies of the heredocs that were opened on the previous line.
func (l *lexer) scanHeredocBodies() {
	for _, index := range l.heredocs {
		if l.offset == len(l.source) {
			break
		}
		opening := l.tokens.text(index)
		terminator := strings.Trim(opening, "<~-\"'`")
		bodyEnd := l.offset
		end := l.offset
		for line := range strings.Lines(l.source[l.offset:]) {
			end = bodyEnd + len(strings.TrimSuffix(line, "\n"))
			if strings.TrimSpace(line) == terminator {
				break
			}
			bodyEnd += len(line)
		}

		body := "\n" + l.source[l.offset:bodyEnd]
		if strings.HasPrefix(opening, "<<~") {
			body = removeIndentation(body)
		}
		l.emitText(tokenLiteral, end, `"`+body+`"`)
	}
	l.heredocs = nil
}
