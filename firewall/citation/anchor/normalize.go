package anchor

import (
	"slices"
	"strings"
)

// normalizeTokens omits or rewrites the tokens that formatters add, remove or respell.
func normalizeTokens(lang language, tokens tokenList) {
	var open []int
	for index := range tokens {
		current := &tokens[index]
		enclosing := -1
		if len(open) > 0 {
			enclosing = open[len(open)-1]
		}

		switch {
		case current.kind == tokenClose && len(open) > 0:
			open = open[:len(open)-1]
		case current.kind == tokenOpen:
			open = append(open, index)
			if lang == languageRust && tokens.is(index, "{") && tokens.is(index-1, "::") {
				tokens.sortUseList(index)
			}
			if tokens.isRedundantGroup(lang, index, enclosing) {
				current.isOmitted = true
				tokens[current.pair].isOmitted = true
			}
		case current.kind == tokenOperator:
			current.isOmitted = tokens.isRedundantOperator(lang, index, enclosing)
		case lang.isJavaScript():
			tokens.normalizeJavaScriptOperand(index)
		}
	}
}

// sortUseList sorts the names in a Rust list such as use a::{b, c}, if it has only plain names.
func (t tokenList) sortUseList(open int) {
	var names []string
	for index := open + 1; index < t.pair(open); index += 2 {
		if !t.isWord(index) || !t.is(index+1, ",", "}") {
			return
		}
		names = append(names, t.text(index))
	}

	slices.Sort(names)
	for position, name := range names {
		t[open+1+2*position].text = name
	}
}

// normalizeJavaScriptOperand removes the quotes of a property name, and marks a "return" that has no operand.
func (t tokenList) normalizeJavaScriptOperand(index int) {
	current := &t[index]
	switch {
	case strings.HasPrefix(current.text, `"`) && t.is(index+1, ":") && !t.is(index-1, "?", "case"):
		name := strings.Trim(current.text, `"`)
		isIdentifier := !slices.ContainsFunc([]byte(name), func(char byte) bool { return !isWordByte(char) })
		if isIdentifier && name != "" {
			current.text = name
		}
	case current.text == "return" && !t.is(index+1, ":") && (t.is(index+1, ";", "}") || t.at(index+1).startsLine):
		current.text = "return;"
	}
}

func (t tokenList) isRedundantOperator(lang language, index, enclosing int) bool {
	switch t.text(index) {
	case ",":
		if t.is(enclosing, "{") && (lang.isJavaScript() || lang == languageRust) {
			return true
		}
		isTrailing := t.at(index+1).kind == tokenClose || t.is(index+1, ">") ||
			(lang == languageRust && t.is(index+1, "{", ";")) || (lang == languageJava && t.is(index+1, ";"))
		return isTrailing && !t.isSingletonTuple(lang, index, enclosing)
	case ";":
		if lang.isJavaScript() {
			isEmptyBody := t.is(index-1, ")") && t.is(t.pair(index-1)-1, "if", "for")
			return !t.is(enclosing, "(") && !isEmptyBody
		}
		if lang == languageRust {
			return t.is(index+1, "}") && t.endsWithJump(index)
		}
		return lang == languageGo || lang == languageRuby || (lang == languageCSS && t.is(index+1, "}"))
	case "|", "&":
		isLeading := t.is(index-1, "=", ":", "(", "<", ",", "[", "=>", "?", "as", "extends", "satisfies")
		return isLeading && lang.isJavaScript()
	case "+":
		previous := t.at(index - 1)
		isExponentSign := previous.kind == tokenLiteral && previous.end == t[index].start &&
			strings.HasSuffix(previous.text, "e") && strings.Trim(previous.text, "0123456789._") == "e"
		return isExponentSign
	default:
		return false
	}
}

// isSingletonTuple reports whether the trailing comma at index makes a tuple of one element.
func (t tokenList) isSingletonTuple(lang language, index, enclosing int) bool {
	if (lang != languagePython && lang != languageRust) || t.at(index+1).kind != tokenClose {
		return false
	}
	isCall := t.isPostfixBracket(lang, enclosing)
	isTuple := t.is(enclosing, "(") && !isCall && !t.is(enclosing-1, "import")
	isSubscript := t.is(enclosing, "[") && isCall && lang == languagePython
	return (isTuple || isSubscript) && t.findToken(enclosing+1, index, ",") == index
}

// endsWithJump reports whether the Rust statement before the ";" at index is a return, break or continue.
func (t tokenList) endsWithJump(index int) bool {
	for index--; index >= 0 && t.at(index).kind != tokenOpen && !t.is(index, ";"); index-- {
		if t.is(index, "return", "break", "continue") {
			return true
		}
		index = min(index, t.pair(index))
	}
	return false
}

// isRedundantGroup reports whether removing the brackets that open at index preserves the meaning.
func (t tokenList) isRedundantGroup(lang language, index, enclosing int) bool {
	end := t.pair(index)
	switch {
	case end == index:
		return false
	case t.is(index, "{"):
		if lang != languageRust || !t.is(index-1, "=>", "|", "||") || end == index+1 {
			return false
		}
		semicolon := t.findToken(index+1, end, ";")
		return semicolon == end || (semicolon == end-1 && t.endsWithJump(semicolon))
	case !t.is(index, "("):
		return false
	case end == index+1:
		return t.is(index-2, "class") || (lang.isJavaScript() && t.is(index-2, "new"))
	case lang.isJavaScript() || lang == languagePython || lang == languageGo:
		return !t.isPostfixBracket(lang, index) && t.isRedundantParenthesis(lang, index, enclosing)
	default:
		return false
	}
}

// isPostfixBracket reports whether the bracket at index follows an operand, and so is a call or subscript.
func (t tokenList) isPostfixBracket(lang language, index int) bool {
	previous := t.at(index - 1)
	switch previous.kind {
	case tokenWord:
		if t.is(index-2, ".") {
			return true
		}
		if lang.isJavaScript() && t.is(index-1, "if", "while", "for", "with", "import") {
			return true
		}
		isKeyword := t.is(index-1, "return", "yield", "throw", "raise", "case", "default", "else", "if", "elif",
			"while", "for", "with", "import", "assert", "del", "except", "async", "switch", "of", "extends", "let")
		return !isKeyword && t.getPrecedence(lang, index-1) == precedenceNone
	case tokenOperator:
		return t.is(index-1, "?.") || (lang != languagePython && t.is(index-1, ">")) ||
			(lang == languageRust && t.is(index-1, "!"))
	case tokenClose:
		return previous.text != dedentText
	default:
		return previous.kind == tokenLiteral
	}
}
