package anchor

import "strings"

// collectJavaScript collects the definitions in the JavaScript or TypeScript statements from index up to end.
func (c *collector) collectJavaScript(index, end int, parent scope) {
	for index < end && parent.depth < maxScopeDepth {
		index = max(index+1, c.collectStatement(index, end, parent))
	}
}

// collectStatement collects the statement that starts at first, and returns the index after it.
func (c *collector) collectStatement(first, end int, parent scope) int {
	index := c.skipDecorators(first)
	for c.is(index, "export", "default", "declare", "abstract", "async") || c.joinText(index, index+2) == "constenum" {
		if !c.isWord(index+1) && !c.is(index+1, "@") {
			break
		}
		index = c.skipDecorators(index + 1)
	}

	keyword := c.text(index)
	nameIndex := index + 1
	if c.is(nameIndex, "*") {
		nameIndex++
	}
	name := strings.Trim(c.text(nameIndex), `"`)
	isNamed := c.isWord(nameIndex) && !c.is(nameIndex, "extends", "implements")
	isNamespace := c.is(index, "namespace", "module") && (isNamed || c.at(nameIndex).kind == tokenLiteral)

	switch {
	case c.is(index, "function", "class") || (c.is(index, "interface", "enum") && isNamed) || isNamespace:
		if !isNamed && !isNamespace {
			name = "default"
		}
		body, next := c.findBody(nameIndex, end)
		c.addDefinition(parent, name, first, next)
		if body < 0 {
			return next
		}
		if keyword == "function" || isNamespace {
			c.collectJavaScript(body+1, next-1, parent.enter(name, !isNamespace))
		} else {
			c.collectMembers(body+1, next-1, parent.enter(name, false), keyword == "enum")
		}
		return next
	case keyword == "type" && isNamed && c.is(index+2, "=", "<"):
		next := c.findStatementEnd(nameIndex, end, false)
		c.addDefinition(parent, name, first, next)
		return next
	case c.is(index, "const", "let", "var") && isNamed:
		return c.collectVariables(first, nameIndex, end, parent)
	case keyword == "{":
		c.collectJavaScript(index+1, c.pair(index), parent.enter("", parent.isLocal))
		return c.skip(index)
	case c.is(index, "if", "for", "while", "switch", "catch") && c.is(index+1, "("):
		return c.skip(index + 1)
	case c.is(index, "else", "try", "finally", "do", ";"):
		return index + 1
	}
	return c.collectExpressionStatement(first, index, end, parent)
}

// collectExpressionStatement collects a default export, an assignment to a property, or else the nested functions.
func (c *collector) collectExpressionStatement(first, index, end int, parent scope) int {
	next := c.findStatementEnd(index, end, false)
	last := index
	for c.isWord(last) && c.is(last+1, ".") {
		last += 2
	}

	switch {
	case c.is(first, "export") && c.is(first+1, "default"):
		c.addDefinition(parent, "default", first, next)
		c.collectInitializer(first+2, next, parent.enter("default", false))
	case last > index && c.is(last+1, "=") && (!parent.isLocal || c.isFunctionValue(last+2, next)):
		name := strings.ReplaceAll(c.joinText(index, last+1), ".prototype.", ".")
		c.addDefinition(parent, name, first, next)
		c.collectInitializer(last+2, next, parent.enter(name, parent.isLocal))
	default:
		c.collectNested(index, next, parent.enter("", true))
	}
	return next
}

func (c *collector) collectVariables(first, index, end int, parent scope) int {
	for {
		next := c.findStatementEnd(index, end, true)
		initializer := c.findToken(index, next, "=") + 1
		name := c.text(index)
		if c.isWord(index) && (!parent.isLocal || c.isFunctionValue(initializer, next)) {
			c.addDefinition(parent, name, first, next)
		}
		c.collectInitializer(initializer, next, parent.enter(name, parent.isLocal))

		if next >= end || !c.is(next-1, ",") {
			return next
		}
		first = next
		index = next
	}
}

// collectInitializer collects the members of an object literal, or the functions nested in any other expression.
func (c *collector) collectInitializer(index, end int, parent scope) {
	if index < end && c.is(index, "{") {
		c.collectMembers(index+1, c.pair(index), parent, true)
		return
	}
	parent.isLocal = true
	c.collectNested(index, end, parent)
}

// collectNested collects the definitions in the blocks, object literals and class expressions of an expression.
func (c *collector) collectNested(index, end int, parent scope) {
	isInClassHeader := false
	for ; index < end && parent.depth < maxScopeDepth; index = c.skip(index) {
		inner := parent.enter("", true)
		isAttributeValue := c.at(index-1).kind == tokenLiteral && c.is(index-1, "=")
		switch {
		case c.is(index, "class"):
			isInClassHeader = true
		case c.at(index).kind != tokenOpen:
		case !c.is(index, "{") || isAttributeValue:
			c.collectNested(index+1, c.pair(index), inner)
		case isInClassHeader || c.is(index-1, "(", ",", "=", "return", "["):
			c.collectMembers(index+1, c.pair(index), inner, !isInClassHeader)
			isInClassHeader = false
		default:
			c.collectJavaScript(index+1, c.pair(index), inner)
		}
	}
}

// collectMembers collects the members of a class, interface, enum or object literal.
func (c *collector) collectMembers(index, end int, parent scope, isCommaSeparated bool) {
	for index < end && parent.depth < maxScopeDepth {
		first := index
		index = c.skipDecorators(index)
		for c.isMemberModifier(index) {
			index++
		}

		name := ""
		if c.isWord(index) || c.at(index).kind == tokenLiteral || c.is(index, "[") {
			name = strings.Trim(c.joinText(index, c.skip(index)), `"`)
		}
		afterName := c.skip(index)
		if c.is(afterName, "?", "!") {
			afterName++
		}

		var next int
		switch {
		case c.is(index, ";", ","):
			next = index + 1
		case c.is(index, "static") && c.is(afterName, "{"):
			next = c.skip(afterName)
		case name != "" && c.is(afterName, "(", "<"):
			var body int
			body, next = c.findBody(afterName, end)
			c.addDefinition(parent, name, first, next)
			if body >= 0 {
				c.collectJavaScript(body+1, next-1, parent.enter(name, true))
			}
		default:
			next = c.findStatementEnd(index, end, isCommaSeparated)
			if !parent.isLocal || c.isFunctionValue(afterName+1, next) {
				c.addDefinition(parent, name, first, next)
			}
			c.collectInitializer(afterName+1, next, parent.enter(name, parent.isLocal))
		}
		index = max(first+1, next)
	}
}

func (c *collector) isMemberModifier(index int) bool {
	isModifier := c.is(index, "public", "private", "protected", "static", "readonly", "abstract", "override", "declare",
		"async", "get", "set", "accessor", "*")
	return isModifier && (c.isWord(index+1) || c.at(index+1).kind == tokenLiteral || c.is(index+1, "[", "*"))
}

// isFunctionValue reports whether the expression from index up to end is a function or a class.
func (c *collector) isFunctionValue(index, end int) bool {
	return index < end && (c.is(index, "function", "async", "class") || c.findToken(index, end, "=>") < end)
}

// skipDecorators returns the index after the decorators or Java annotations that start at index.
func (c *collector) skipDecorators(index int) int {
	for c.is(index, "@") && c.isWord(index+1) && !c.is(index+1, "interface") {
		index += 2
		for c.is(index, ".") {
			index += 2
		}
		if c.is(index, "(") {
			index = c.skip(index)
		}
	}
	return index
}

// findBody returns the index of the "{" that follows a declaration header, or -1, and the index after the declaration.
func (c *collector) findBody(first, end int) (body, next int) {
	angleDepth := 0
	for index := first; index < end; index = c.skip(index) {
		angleDepth = max(0, angleDepth+c.getAngleDelta(index))
		isTypeLiteral := c.is(index-1, ":", "|", "&", "=>", "?", "extends", "is", "keyof", "readonly")
		switch {
		case c.is(index, ";"):
			return -1, index + 1
		case angleDepth > 0:
		case c.is(index, "{") && !isTypeLiteral:
			return index, c.skip(index)
		case c.is(index, ",") && c.is(first, "(", "<"):
			return -1, index + 1
		case index > first && !c.is(index, ">") && c.hasImplicitSemicolon(index):
			return -1, index
		}
	}
	return -1, end
}

// findStatementEnd returns the index after the statement that starts at first, including its terminator.
func (c *collector) findStatementEnd(first, end int, stopAtComma bool) int {
	for index := first; index < end; {
		if c.is(index, ";") || (stopAtComma && c.is(index, ",")) {
			return index + 1
		}
		if index > first && c.hasImplicitSemicolon(index) {
			return index
		}

		afterArguments := c.skipTypeArguments(index, end)
		if afterArguments > index && c.isTypeArgumentList(index, afterArguments) {
			index = afterArguments
		} else {
			index = c.skip(index)
		}
	}
	return end
}

// isTypeArgumentList distinguishes type arguments from a pair of comparisons.
func (c *collector) isTypeArgumentList(first, end int) bool {
	hasOperandNext := c.isWord(end) || c.at(end).kind == tokenLiteral
	isComparison := hasOperandNext && !c.at(end).startsLine && !c.is(end, "as", "satisfies", "extends")
	return !isComparison && c.findToken(first, end, "&&", "||", "return") == end
}

// hasImplicitSemicolon reports whether a line break ends the statement before index.
func (c *collector) hasImplicitSemicolon(index int) bool {
	if !c.at(index).startsLine {
		return false
	}

	endsWithOperator := c.at(index-1).kind == tokenOperator && !c.is(index-1, "++", "--", "!", ">")
	endsWithKeyword := c.is(index-1, "extends", "implements", "new", "typeof", "keyof",
		"in", "instanceof", "as", "await")
	if endsWithOperator || (endsWithKeyword && !c.is(index-2, ".")) {
		return false
	}
	if c.is(index, "[", "(") {
		// An index or call signature starts a member, whereas an expression continues the previous line.
		return c.is(c.skip(index), ":", "(") && c.is(index, "[")
	}

	isContinuation := c.is(index, "extends", "implements", "instanceof", "in", "as", "satisfies") && !c.is(index+1, ":")
	return !isContinuation && (c.isWord(index) || c.at(index).kind == tokenLiteral || c.is(index, "@", "++", "--", "!"))
}
