package anchor

import "strings"

func (l *lexer) scanGo() bool {
	if l.peek(0) != '`' {
		return false
	}
	l.emit(tokenLiteral, l.findEnd(l.offset+1, "`"))
	return true
}

func (l *lexer) scanTOML() bool {
	if l.peek(0) != '\'' || l.hasPrefix("'''") {
		return false
	}
	end := l.skipWhile(l.offset+1, func(char byte) bool { return char != '\'' && char != '\n' })
	l.emitText(tokenLiteral, end+1, `"`+strings.ReplaceAll(l.source[l.offset+1:end], `\`, `\\`)+`"`)
	return true
}

// scanPython scans a string that has a prefix, such as rb"".
func (l *lexer) scanPython() bool {
	length := 0
	for length < 2 && strings.IndexByte("rRbBuUfFtT", l.peek(length)) >= 0 {
		length++
	}
	if quote := l.peek(length); length == 0 || (quote != '"' && quote != '\'') {
		return false
	}
	l.scanString(length)
	return true
}

// scanRust scans a lifetime, a raw string or a raw identifier.
func (l *lexer) scanRust() bool {
	if l.peek(0) == '\'' && isWordByte(l.peek(1)) {
		end := l.skipWhile(l.offset+1, isWordByte)
		if l.peek(end-l.offset) == '\'' {
			end++
		}
		l.emit(tokenLiteral, end)
		return true
	}

	start := l.offset + 1
	if l.hasPrefix("br") || l.hasPrefix("cr") {
		start++
	} else if l.peek(0) != 'r' {
		return false
	}
	quote := l.skipWhile(start, func(char byte) bool { return char == '#' })
	switch {
	case l.peek(quote-l.offset) == '"':
		l.emit(tokenLiteral, l.findEnd(quote+1, `"`+l.source[start:quote]))
	case l.hasPrefix("r#"):
		end := l.skipWhile(quote, isWordByte)
		l.emit(tokenWord, end)
	default:
		return false
	}
	return true
}

// scanC scans a C++ raw string.
func (l *lexer) scanC() bool {
	for _, prefix := range [...]string{`R"`, `LR"`, `uR"`, `UR"`, `u8R"`} {
		if l.hasPrefix(prefix) {
			body := l.findEnd(l.offset, "(")
			delimiter := strings.TrimSuffix(l.source[l.offset+len(prefix):body], "(")
			l.emit(tokenLiteral, l.findEnd(body, ")"+delimiter+`"`))
			return true
		}
	}
	return false
}

// scanCSharp scans a verbatim, interpolated or raw string.
func (l *lexer) scanCSharp() bool {
	length := 0
	for length < 4 && (l.peek(length) == '$' || l.peek(length) == '@') {
		length++
	}
	if l.peek(length) != '"' {
		return false
	}

	start := l.offset + length
	prefix := l.source[l.offset:start]
	switch {
	case strings.Contains(prefix, "@"):
		end := l.findEnd(start+1, `"`)
		for l.peek(end-l.offset) == '"' {
			end = l.findEnd(end+1, `"`)
		}
		l.emit(tokenLiteral, end)
	case strings.HasPrefix(l.source[start:], `"""`):
		body := l.skipWhile(start, func(char byte) bool { return char == '"' })
		end := l.findEnd(body, l.source[start:body])
		l.emitText(tokenLiteral, end, removeIndentation(l.source[l.offset:end]))
	default:
		l.scanString(length)
	}
	return true
}

// normalizeQuotes returns body in double quotes, without the backslashes that escape a quote.
func normalizeQuotes(body string) string {
	if strings.Contains(body, `\`) {
		var unescaped strings.Builder
		for index := 0; index < len(body); index++ {
			if body[index] == '\\' && index+1 < len(body) {
				index++
				if body[index] != '"' && body[index] != '\'' {
					unescaped.WriteByte('\\')
				}
			}
			unescaped.WriteByte(body[index])
		}
		body = unescaped.String()
	}
	return `"` + body + `"`
}

// normalizeNumber lowers the case of a numeric literal and removes redundant zeros around its decimal point.
func normalizeNumber(text string, lang language) string {
	text = strings.ToLower(text)
	if !strings.Contains(text, ".") || strings.HasPrefix(text, "0x") {
		return text
	}

	suffix := strings.TrimLeft(text, "0123456789._")
	mantissa := strings.Trim(strings.TrimSuffix(text, suffix), "0")
	if mantissa == "." {
		mantissa = "0."
	}
	if lang.isJavaScript() {
		mantissa = strings.TrimSuffix(mantissa, ".")
	}
	return mantissa + suffix
}

// removeIndentation removes the indentation that all non-blank lines after the first have in common.
func removeIndentation(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	width := len(rest)
	for line := range strings.Lines(rest) {
		if strings.TrimSpace(line) != "" {
			width = min(width, getIndentation(line))
		}
	}

	var result strings.Builder
	result.WriteString(first + "\n")
	for line := range strings.Lines(rest) {
		result.WriteString(line[min(width, getIndentation(line)):])
	}
	return result.String()
}

// getIndentation returns the number of spaces and tabs that start line.
func getIndentation(line string) int {
	return len(line) - len(strings.TrimLeft(line, " \t"))
}

func collapseSpace(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
