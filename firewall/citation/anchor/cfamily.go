package anchor

import "strings"

// header describes a declaration in C, C++, Java or C#, up to its body, initializer or semicolon.
type header struct {
	first int
	// terminator is the index of the "{", "=", "=>" or ";" that ends the header.
	terminator int
	// typeKeyword is the index of "class", "struct" or a similar keyword, or -1.
	typeKeyword  int
	functionName string
	// names has the last identifier of each comma-separated declarator.
	names     []string
	isTypedef bool
}

// collectMacros collects the #define directives.
func (c *collector) collectMacros() {
	for index, current := range c.tokenList {
		if rest, ok := strings.CutPrefix(current.text, "# define "); ok && current.kind == tokenDirective {
			name, _, _ := strings.Cut(rest, " ")
			c.addDefinition(scope{}, name, index, index+1)
		}
	}
}

// collectCFamily collects the C, C++, Java or C# declarations from index up to end.
func (c *collector) collectCFamily(index, end int, parent scope) {
	for index < end && parent.depth < maxScopeDepth {
		if next := c.skipNonDeclaration(index); next > index {
			index = next
			continue
		}
		index = max(index+1, c.collectDeclaration(c.parseHeader(index, end), end, parent))
	}
}

// skipNonDeclaration skips a directive, an access specifier or a macro invocation that has no semicolon.
func (c *collector) skipNonDeclaration(index int) int {
	switch {
	case c.at(index).kind == tokenDirective || c.is(index, ";", "}"):
		return index + 1
	case c.language != languageC:
		return index
	case c.isWord(index) && c.is(index+1, ":"):
		return index + 2
	case c.is(index, "public", "protected", "private") && c.is(index+2, ":"):
		return index + 3
	case !isMacroName(c.text(index)):
		return index
	}

	next := index + 1
	if c.is(next, "(") {
		next = c.skip(next)
	} else if !strings.Contains(c.text(index), "BEGIN") && !strings.Contains(c.text(index), "END") &&
		!c.is(next, "namespace", "template", "class", "typedef", "public", "private") {
		return index
	}
	startsDeclaration := c.isWord(next) || c.at(next).kind == tokenDirective
	if startsDeclaration && c.at(next).startsLine && !c.is(next, "noexcept", "override", "try") {
		return next
	}
	return index
}

func isMacroName(name string) bool {
	return len(name) > 1 && name == strings.ToUpper(name) && name != strings.ToLower(name)
}

func (c *collector) parseHeader(first, end int) header {
	h := header{first: first, terminator: end, typeKeyword: -1, names: []string{""}}
	isAfterColon := false

	for index := first; index < end; {
		next := c.skip(index)
		name := &h.names[len(h.names)-1]
		switch text := c.text(index); {
		case text == "{" && isAfterColon && h.functionName != "" && c.isMemberInitializer(index):
		case c.is(index, "{", ";", "=", "=>"):
			h.terminator = index
			return h
		case text == "@":
			next = max(next, c.skipDecorators(index))
		case text == "<":
			next = max(next, c.skipTypeArguments(index, end))
		case c.is(index, ":", "->"),
			c.language != languageC && c.is(index, "where", "throws", "extends", "implements"):
			isAfterColon = true
		case isAfterColon:
		case text == "operator" && c.language != languageJava:
			next = c.findToken(c.skip(next), end, "(", ";", "{")
			h.functionName = c.getQualifier(index) + c.joinText(index, next)
			isAfterColon = true
		case c.isAttributeCall(index):
			next = c.skip(next)
		case text == "typedef":
			h.isTypedef = true
		case c.isTypeKeyword(index) && h.typeKeyword < 0 && h.functionName == "":
			h.typeKeyword = index
		case text == "(" && c.language == languageC && c.is(index+1, "*", "&", "^") && h.functionName == "":
			*name = c.getDeclaratorName(index)
			isAfterColon = true
		case text == "(" && c.is(next, "(") && h.functionName == "" && c.language == languageC && !isMacroName(*name):
			h.functionName = c.getDeclaratorName(index)
		case text == "(" && !c.isTupleType(index):
			if h.functionName == "" || (c.language == languageC && isMacroName(h.functionName) && !isMacroName(*name) &&
				c.isWord(index-1)) {
				h.functionName = *name
			}
		case text == "," && h.functionName == "":
			h.names = append(h.names, "")
		case c.isWord(index) && !c.is(index, "final", "class", "struct", "const"):
			*name = c.getQualifier(index) + text
		}
		index = next
	}
	return h
}

// isMemberInitializer reports whether the "{" at index initializes a member in a C++ constructor's initializer list.
func (c *collector) isMemberInitializer(index int) bool {
	return c.language == languageC && (c.isWord(index-1) || c.is(index-1, ">")) && c.is(c.skip(index), ",", "{")
}

// isTupleType reports whether the "(" at index starts a C# tuple type.
func (c *collector) isTupleType(index int) bool {
	isAfterModifier := c.is(index-1, "public", "private", "protected", "internal", "static", "readonly", "override",
		"virtual", "abstract", "async", "new")
	return c.language == languageCSharp && (isAfterModifier || (!c.isWord(index-1) && !c.is(index-1, ">")))
}

func (c *collector) isAttributeCall(index int) bool {
	return c.language == languageC && c.is(index+1, "(") && c.is(index, "__attribute__", "__attribute", "__declspec",
		"alignas", "_Alignas", "decltype", "typeof", "__typeof__", "noexcept", "throw", "requires", "explicit", "asm",
		"__asm__", "static_assert", "_Static_assert")
}

func (c *collector) isTypeKeyword(index int) bool {
	switch c.text(index) {
	case "class", "enum":
		return true
	case "struct", "namespace":
		return c.language != languageJava
	case "union":
		return c.language == languageC
	case "interface", "record":
		return c.language != languageC && c.isWord(index+1)
	default:
		return false
	}
}

// getDeclaratorName returns the last identifier in a parenthesized declarator such as (*name).
func (c *collector) getDeclaratorName(open int) string {
	name := ""
	for index := open + 1; index < c.pair(open); index = c.skip(index) {
		if c.isWord(index) {
			name = c.text(index)
		}
	}
	return name
}

// getQualifier returns the "A.B." of A::B<T>::name, and the "~" of a destructor, for the identifier at index.
func (c *collector) getQualifier(index int) string {
	qualifier := ""
	if c.is(index-1, "~") {
		qualifier = "~"
		index--
	}

	for limit := index - 64; c.is(index-1, "::", ".") && index > limit; {
		index -= 2
		for angleDepth := 0; (angleDepth < 0 || c.is(index, ">")) && index > limit; index-- {
			angleDepth += c.getAngleDelta(index)
		}
		if !c.isWord(index) {
			break
		}
		qualifier = c.text(index) + "." + qualifier
	}
	return qualifier
}

// collectDeclaration collects the declaration that h starts, and returns the index after it.
func (c *collector) collectDeclaration(h header, end int, parent scope) int {
	hasBody := c.is(h.terminator, "{")
	afterBody := min(end, c.skip(h.terminator))
	isType := h.typeKeyword >= 0 && (h.functionName == "" || c.language != languageC ||
		(isMacroName(h.functionName) && !c.is(h.terminator-1, ")")))

	switch {
	case hasBody && c.is(h.terminator-2, "extern") && c.at(h.terminator-1).kind == tokenLiteral:
		c.collectCFamily(h.terminator+1, c.pair(h.terminator), parent.enter("", false))
		return afterBody
	case hasBody && isType:
		return c.collectType(h, end, parent)
	case hasBody && h.functionName != "":
		c.addDefinition(parent, h.functionName, h.first, afterBody)
		return afterBody
	case hasBody && c.language == languageJava && h.names[0] == "static", hasBody && h.names[0] == "":
		return afterBody
	case hasBody && !c.is(afterBody, "=", ";", ","):
		c.addDefinition(parent, h.names[0], h.first, afterBody)
		return afterBody
	}

	next := min(end, c.findToken(h.terminator, end, ";")+1)
	isImport := c.is(h.first, "import", "package", "friend") || (c.is(h.first, "using") && !c.is(h.terminator, "="))
	isForwardDeclaration := h.typeKeyword >= 0 && h.typeKeyword+2 == h.terminator && !h.isTypedef
	switch {
	case isImport || isForwardDeclaration || c.is(h.typeKeyword, "namespace"):
	case h.functionName != "":
		if c.addDefinition(parent, h.functionName, h.first, next) {
			c.definitions[len(c.definitions)-1].isPrototype = c.language == languageC
		}
	default:
		for _, name := range h.names {
			c.addDefinition(parent, name, h.first, next)
		}
	}
	return next
}

// collectType collects a namespace or type with its members, and in C the declarators after its body.
func (c *collector) collectType(h header, end int, parent scope) int {
	name := h.names[0]
	if c.language != languageC && !c.is(h.typeKeyword, "namespace") {
		name = c.text(h.typeKeyword + 1)
		if name == "struct" || name == "class" {
			name = c.text(h.typeKeyword + 2)
		}
	} else if h.typeKeyword+1 == h.terminator {
		name = ""
	}

	bodyEnd := c.pair(h.terminator)
	next := bodyEnd + 1
	declarator := ""
	if c.language == languageC && !c.is(h.typeKeyword, "namespace") && !c.is(next, "}") {
		trailer := c.parseHeader(next, end)
		if !c.is(trailer.terminator, "{") {
			declarator = trailer.names[0]
			next = min(end, c.findToken(trailer.terminator, end, ";")+1)
		}
	}

	c.addDefinition(parent, name, h.first, next)
	if declarator != name {
		c.addDefinition(parent, declarator, h.first, next)
	}
	if name == "" {
		name = declarator
	}

	members := h.terminator + 1
	if c.is(h.typeKeyword, "enum") {
		members = c.collectEnumerators(members, bodyEnd, parent.enter(name, false))
	}
	c.collectCFamily(members, bodyEnd, parent.enter(name, false))
	return next
}

// collectEnumerators collects the constants of an enum, and returns the index after them.
func (c *collector) collectEnumerators(index, end int, parent scope) int {
	for index < end && !c.is(index-1, ";") {
		for c.at(index).kind == tokenDirective {
			index++
		}
		next := c.findToken(index, end, ",", ";")
		name := c.skipDecorators(index)
		for c.is(name, "[") {
			name = c.skip(name)
		}
		if c.isWord(name) {
			c.addDefinition(parent, c.text(name), index, next)
		}
		index = next + 1
	}
	return index
}
