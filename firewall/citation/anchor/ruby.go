package anchor

// rubyBlock is a construct that the keyword "end" closes.
type rubyBlock struct {
	first int
	// name is empty unless the block defines a method, class or module.
	name  string
	inner scope
	outer scope
}

// collectRuby collects methods, classes, modules and constants.
func (c *collector) collectRuby() {
	blocks := []rubyBlock{{}}
	isInLoopHeader := false
	constantEnd := 0

	for index := 0; index < len(c.tokenList); index++ {
		if c.at(index).startsLine || c.is(index, ";") {
			isInLoopHeader = false
		}
		if !c.isWord(index) || c.is(index-1, ".", "::") {
			continue
		}

		current := blocks[len(blocks)-1]
		block := rubyBlock{first: index, inner: current.inner, outer: current.inner}
		switch text := c.text(index); {
		case text == "end":
			if len(blocks) > 1 {
				c.addDefinition(current.outer, current.name, current.first, index+1)
				blocks = blocks[:len(blocks)-1]
			}
			continue
		case text == "def":
			var next int
			block.name, next = c.parseRubyMethodName(index + 1)
			index = next - 1
			if c.is(next, "(") {
				next = c.skip(next)
			}
			if isEndless := c.is(next, "="); isEndless {
				constantEnd = c.findRubyStatementEnd(next, constantEnd)
				c.addDefinition(current.inner, block.name, block.first, constantEnd)
				continue
			}
		case (text == "class" || text == "module") && !c.is(index+1, "<<"):
			for index++; c.is(index, "::") || c.is(index+1, "::"); index++ {
				if c.isWord(index) {
					block.name = scope{name: block.name}.qualify(c.text(index))
				}
			}
			block.name = scope{name: block.name}.qualify(c.text(index))
		case text == "do" && isInLoopHeader:
			isInLoopHeader = false
			continue
		case c.is(index, "class", "begin", "case", "do"):
		case c.is(index, "if", "unless", "while", "until", "for") && c.startsRubyExpression(index):
			isInLoopHeader = !c.is(index, "if", "unless")
		case isUpper(text[0]) && c.is(index+1, "=", "||=") && index >= constantEnd:
			constantEnd = c.findRubyStatementEnd(index, 0)
			c.addDefinition(current.inner, text, index, constantEnd)
			continue
		default:
			continue
		}

		block.inner = current.inner.enter(block.name, false)
		blocks = append(blocks, block)
	}
}

// startsRubyExpression distinguishes the keyword at index from a statement modifier.
func (c *collector) startsRubyExpression(index int) bool {
	previous := c.at(index - 1)
	return c.at(index).startsLine || previous.kind == tokenOperator || previous.kind == tokenOpen ||
		c.is(index-1, "then", "else", "do", "begin", "and", "or", "not")
}

// parseRubyMethodName returns the method name that starts at index, and the index after it. A singleton method is named
// "self.NAME".
func (c *collector) parseRubyMethodName(index int) (name string, next int) {
	if c.is(index+1, ".", "::") {
		name = "self."
		index += 2
	}

	next = c.skip(index)
	for next < index+4 && c.at(next).start == c.at(next-1).end && c.is(next, "=", ">", "~", "@") {
		next++
	}
	return name + c.joinText(index, next), next
}

// findRubyStatementEnd returns the index after the statement that contains index. It returns enclosingEnd if the
// statement is nested in one that ends there.
func (c *collector) findRubyStatementEnd(index, enclosingEnd int) int {
	if index < enclosingEnd {
		return enclosingEnd
	}

	depth := 0
	for index = c.skip(index); index < len(c.tokenList); index = c.skip(index) {
		isContinued := c.at(index-1).kind == tokenOperator || c.is(index, ".")
		isTerminated := c.is(index, ";") || (c.at(index).startsLine && !isContinued)
		if depth <= 0 && (isTerminated || c.at(index).kind == tokenClose) {
			break
		}

		switch {
		case c.is(index-1, "."):
		case c.is(index, "end"):
			depth--
		case c.is(index, "do", "begin", "case", "def", "class"),
			c.is(index, "if", "unless", "while", "until") && c.startsRubyExpression(index):
			depth++
		}
	}
	return index
}
