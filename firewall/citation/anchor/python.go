package anchor

import "strings"

// insertPythonLayout returns tokens with a ";" after each simple statement, and with indent and dedent brackets around
// each block. A block on the line of its header gives the same result as an indented one.
func insertPythonLayout(tokens tokenList, source string) tokenList {
	result := make(tokenList, 0, len(tokens)+len(tokens)/4)
	appendMarker := func(kind tokenKind, text string) {
		end := result.at(len(result) - 1).end
		result = append(result, token{text: text, start: max(0, end-1), end: end, kind: kind})
	}
	appendStatements := func(statements tokenList) {
		isDocstring := len(statements) == 1 && strings.HasPrefix(strings.TrimPrefix(statements[0].text, "r"), `"`)
		if isDocstring {
			body := strings.Trim(strings.TrimPrefix(statements[0].text, "r"), `"`)
			statements[0].text = `"` + collapseSpace(body) + `"`
		}
		result = append(result, statements...)
		if !result.is(len(result)-1, ";") {
			appendMarker(tokenOperator, ";")
		}
	}

	var widths []int
	for first := 0; first < len(tokens); {
		end := tokens.skip(first)
		for end < len(tokens) && !tokens[end].startsLine {
			end = tokens.skip(end)
		}

		width := getColumn(source, int(tokens[first].start))
		for len(widths) > 0 && width <= widths[len(widths)-1] {
			widths = widths[:len(widths)-1]
			appendMarker(tokenClose, dedentText)
		}

		colon := findPythonHeaderEnd(tokens, first, end)
		if colon < end {
			result = append(result, tokens[first:colon+1]...)
			appendMarker(tokenOpen, indentText)
			widths = append(widths, width)
			first = colon + 1
		}
		if first < end {
			appendStatements(tokens[first:end])
		}
		first = end
	}

	for range widths {
		appendMarker(tokenClose, dedentText)
	}
	return result
}

// getColumn returns the display column of offset, with a tab stop every 8 columns.
func getColumn(source string, offset int) int {
	column := 0
	for _, char := range source[strings.LastIndexByte(source[:offset], '\n')+1 : offset] {
		if char == '\t' {
			column |= 7
		}
		column++
	}
	return column
}

// findPythonHeaderEnd returns the index of the ":" that ends the header of a compound statement, or end.
func findPythonHeaderEnd(tokens tokenList, first, end int) int {
	if tokens.is(end-1, ":") {
		return end - 1
	}
	isCase := tokens.is(first, "case") && !tokens.is(first+1, "=", ":", ".")
	if isCase || tokens.is(first, "def", "class", "async", "if", "elif", "else", "for", "while", "try", "except",
		"finally", "with") {
		return tokens.findToken(first, end, ":")
	}
	return end
}

// collectPython collects the definitions in the statements from index up to end.
func (c *collector) collectPython(index, end int, parent scope) {
	for first := index; index < end && parent.depth < maxScopeDepth; {
		terminator := c.findToken(index, end, ";", indentText)
		next := c.skip(terminator)
		if c.is(index, "async") {
			index++
		}

		switch {
		case c.is(index, "@"):
			index = next
			continue
		case c.is(index, "def", "class"):
			name := c.text(index + 1)
			c.addDefinition(parent, name, first, next)
			c.collectPython(terminator+1, next-1, parent.enter(name, c.is(index, "def")))
		case c.is(terminator, indentText):
			c.collectPython(terminator+1, next-1, parent.enter("", parent.isLocal))
		case parent.isLocal:
		case c.is(index, "type") && c.isWord(index+1):
			c.addDefinition(parent, c.text(index+1), first, next)
		default:
			c.collectPythonTargets(first, next, parent)
		}
		first = next
		index = next
	}
}

// collectPythonTargets collects the names that the statement from first up to end assigns or annotates.
func (c *collector) collectPythonTargets(first, end int, parent scope) {
	if c.isWord(first) && c.is(first+1, ":", "+=") {
		c.addDefinition(parent, c.text(first), first, end)
		return
	}

	for index := first; ; index++ {
		equals := c.findToken(index, end, "=", "lambda")
		if equals == end || c.is(equals, "lambda") {
			return
		}
		isNameList := true
		for part := index; part < equals; part++ {
			isCall := c.isWord(part) && c.is(part+1, "(")
			isNameList = isNameList && !isCall && (c.isWord(part) || c.is(part, ",", "(", ")"))
		}
		for ; index < equals; index++ {
			if isNameList && c.isWord(index) {
				c.addDefinition(parent, c.text(index), first, end)
			}
		}
	}
}
