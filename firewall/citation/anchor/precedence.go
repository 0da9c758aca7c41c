package anchor

type precedence int

const (
	precedenceNone precedence = iota
	precedenceAssignment
	precedenceConditional
	precedenceOr
	precedenceAnd
	precedenceNot
	precedencePythonComparison
	precedenceBitwiseOr
	precedenceBitwiseXor
	precedenceBitwiseAnd
	precedenceEquality
	precedenceComparison
	precedenceShift
	precedenceSum
	precedenceProduct
	precedenceUnary
	precedencePower
	precedencePostfix
)

// getPrecedence returns the precedence of the JavaScript, Python or Go operator at index.
func (t tokenList) getPrecedence(lang language, index int) precedence {
	if t.at(index).kind == tokenLiteral || t.is(index-1, ".") {
		return precedenceNone
	}

	isPython := lang == languagePython
	isShift := t.is(index, "<<") || (t.is(index, ">") && (t.is(index-1, ">") || t.is(index+1, ">")))
	isOrEqual := t.is(index, "=") && t.is(index-1, ">") && t.at(index-1).end == t.at(index).start
	switch {
	case lang == languageGo && (isShift || t.is(index, "&")):
		return precedenceProduct
	case lang == languageGo && t.is(index, "|", "^"):
		return precedenceSum
	case isShift:
		return precedenceShift
	case isOrEqual || t.is(index, "<", ">", "<=", "in") || (isPython && t.is(index, "is", "==", "!=")):
		if isPython {
			return precedencePythonComparison
		}
		return precedenceComparison
	case isPython:
		switch t.text(index) {
		case "lambda", "for", "as":
			return precedenceAssignment
		case "if", "else":
			return precedenceConditional
		case "or":
			return precedenceOr
		case "and":
			return precedenceAnd
		case "not":
			return precedenceNot
		}
	case lang.isJavaScript():
		switch t.text(index) {
		case "as", "satisfies", "instanceof":
			return precedenceComparison
		case "typeof", "keyof", "new", "delete":
			return precedenceUnary
		}
	}

	switch t.text(index) {
	case "=", ":=", "=>", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "||=", "&&=", "??=", "yield":
		return precedenceAssignment
	case "?":
		return precedenceConditional
	case "||", "??":
		return precedenceOr
	case "&&":
		return precedenceAnd
	case "|":
		return precedenceBitwiseOr
	case "^":
		return precedenceBitwiseXor
	case "&":
		return precedenceBitwiseAnd
	case "==", "!=", "===", "!==":
		return precedenceEquality
	case "+", "-":
		return precedenceSum
	case "*", "/", "%", "//", "@":
		return precedenceProduct
	case "!", "~", "await", "++", "--":
		return precedenceUnary
	case "**":
		return precedencePower
	default:
		return precedenceNone
	}
}

// isRedundantParenthesis reports whether the operators inside the parentheses at index bind more tightly than the
// operators on either side.
func (t tokenList) isRedundantParenthesis(lang language, index, enclosing int) bool {
	end := t.pair(index)
	if t.is(index+1, "(") && t.pair(index+1) == end-1 {
		return false
	}
	if t.is(index-1, "(") && t.pair(index-1) == end+1 && !t.isPostfixBracket(lang, index-1) {
		// Doubled parentheses: the outer pair is kept.
		return true
	}

	if t.is(end-1, ",") && t.isSingletonTuple(lang, end-1, index) {
		return false
	}

	inner := precedencePostfix
	hasComma := false
	for operator := index + 1; operator < end; operator = t.skip(operator) {
		hasComma = hasComma || (t.is(operator, ",") && operator < end-1)
		if level := t.getPrecedence(lang, operator); level != precedenceNone && !t.isTypeArgument(lang, operator, end) {
			inner = min(inner, level)
		}
	}

	left := t.getPrecedence(lang, index-1)
	right := t.getPrecedence(lang, end+1)
	isStatementKeyword := t.is(index-1, "if", "for") && t.at(index-1).startsLine
	isForTarget := t.is(index-1, "for") && t.is(end+1, "in")
	if left == precedenceAssignment || isStatementKeyword || t.is(index-1, "?", "else") {
		left = precedenceNone
	}
	if right == precedenceAssignment || isForTarget {
		right = precedenceNone
	}
	if t.is(end+1, ".", "?.", "(", "[", "`") {
		right = precedencePostfix
	}

	isUnconstrained := left == precedenceNone && right == precedenceNone
	if hasComma {
		isStatementLevel := enclosing < 0 || t.is(enclosing, indentText)
		isElement := t.is(index-1, ",") || t.is(end+1, ",")
		return lang == languagePython && isUnconstrained && isStatementLevel && !isElement
	}
	if lang == languagePython && t.findToken(index+1, end, "for") < end {
		return false
	}

	isLeftAssociative := inner != precedenceConditional && inner != precedencePower &&
		inner != precedencePythonComparison
	isAssociative := inner == precedenceOr || inner == precedenceAnd
	isAssociative = isAssociative && !t.is(index-1, "??") && t.findToken(index+1, end, "??") == end
	bindsLeft := inner > left || (inner == left && isAssociative)
	bindsRight := inner > right || (inner == right && isLeftAssociative)
	return bindsLeft && bindsRight
}

// isTypeArgument reports whether the token at index is an angle bracket of a call such as f<T>(x).
func (t tokenList) isTypeArgument(lang language, index, end int) bool {
	if !lang.isJavaScript() {
		return false
	}
	if t.is(index, ">") {
		return t.is(index+1, "(")
	}
	next := t.skipTypeArguments(index, end)
	return next > index && t.is(next, "(")
}
