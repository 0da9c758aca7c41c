package anchor

import "strings"

// collectRust collects the items from index up to end. The methods of an impl block are qualified by its type.
func (c *collector) collectRust(index, end int, parent scope) {
	for index < end && parent.depth < maxScopeDepth {
		if c.is(index, "#") && c.is(index+1, "!") {
			index = c.skip(index + 2)
			continue
		}

		first := index
		index = c.skipRustModifiers(index)
		name := strings.TrimPrefix(c.text(index+1), "r#")
		isNamed := c.isWord(index + 1)

		switch {
		case c.is(index, "const", "static", "type") && isNamed:
			if name == "mut" || name == "ref" {
				name = c.text(index + 2)
			}
			index = min(end, c.findToken(index, end, ";")+1)
			c.addDefinition(parent, name, first, index)
		case c.is(index, "macro_rules") && c.is(index+1, "!"):
			c.addDefinition(parent, c.text(index+2), first, c.skip(index+3))
			index = c.skip(index + 3)
		case c.is(index, "fn", "struct", "enum", "union", "trait", "mod") && isNamed:
			body := c.findRustBody(index, end)
			c.addDefinition(parent, name, first, c.skip(body))
			if c.is(index, "fn", "trait", "mod") {
				c.collectRust(body+1, c.pair(body), parent.enter(name, false))
			}
			index = c.skip(body)
		case c.is(index, "impl"):
			body := c.findRustBody(index, end)
			c.collectRust(body+1, c.pair(body), parent.enter(c.getImplTypeName(index, body), false))
			index = c.skip(body)
		default:
			if c.at(index).kind == tokenOpen {
				c.collectRust(index+1, c.pair(index), parent.enter("", false))
			}
			if c.is(index, "*") && c.is(index+1, "const") {
				index++
			}
			index = c.skip(index)
		}
	}
}

// skipRustModifiers returns the index after the attributes, visibility and qualifiers of an item.
func (c *collector) skipRustModifiers(index int) int {
	for {
		switch {
		case c.is(index, "#") && c.is(index+1, "["), c.is(index, "pub") && c.is(index+1, "("):
			index = c.skip(index + 1)
		case c.is(index, "extern") && c.at(index+1).kind == tokenLiteral:
			index += 2
		case c.is(index, "pub", "async", "unsafe", "default", "extern", "safe"),
			c.is(index, "const") && c.is(index+1, "fn", "unsafe", "async", "extern"):
			index++
		default:
			return index
		}
	}
}

// findRustBody returns the index of the "{" or ";" that ends an item's header, or of the last token before end.
func (c *collector) findRustBody(index, end int) int {
	angleDepth := 0
	for ; index < end; index = c.skip(index) {
		angleDepth += c.getAngleDelta(index)
		if c.is(index, ";") || (c.is(index, "{") && angleDepth <= 0) {
			return index
		}
	}
	return end - 1
}

// getImplTypeName returns the last identifier outside type arguments in the header of an impl block.
func (c *collector) getImplTypeName(index, body int) string {
	name := ""
	angleDepth := 0
	for index++; index < body && !c.is(index, "where"); index = c.skip(index) {
		angleDepth += c.getAngleDelta(index)
		if angleDepth == 0 && c.isWord(index) && !c.is(index, "for", "mut", "dyn") {
			name = c.text(index)
		}
	}
	return name
}
