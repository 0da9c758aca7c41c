package anchor

import "strings"

type tokenKind uint8

const (
	tokenNone tokenKind = iota
	tokenWord
	tokenLiteral
	tokenOperator
	tokenOpen
	tokenClose
	tokenDirective
)

// Synthetic tokens that represent layout and JSX elements.
const (
	indentText       = "<indent>"
	dedentText       = "<dedent>"
	elementOpenText  = "<jsx>"
	elementCloseText = "</jsx>"
)

type token struct {
	text       string
	start, end int32
	// pair is the index of the matching bracket. For any other token it is the token's own index.
	pair       int32
	kind       tokenKind
	startsLine bool
	// isOmitted excludes the token from the normalized content.
	isOmitted bool
}

// tokenList has accessors that accept any index, and return zero values outside the list.
type tokenList []token

func (t tokenList) at(index int) token {
	if index < 0 || index >= len(t) {
		return token{pair: int32(index)}
	}
	return t[index]
}

func (t tokenList) text(index int) string { return t.at(index).text }

func (t tokenList) isWord(index int) bool { return t.at(index).kind == tokenWord }

func (t tokenList) pair(index int) int { return int(t.at(index).pair) }

// is reports whether the text of the token at index is one of texts.
func (t tokenList) is(index int, texts ...string) bool {
	text := t.text(index)
	for _, candidate := range texts {
		if text == candidate {
			return true
		}
	}
	return false
}

// skip returns the index after the token at index, or after the bracketed group that it opens.
func (t tokenList) skip(index int) int {
	return max(index, t.pair(index)) + 1
}

// findToken returns the index of the first of texts that is outside brackets, or end.
func (t tokenList) findToken(index, end int, texts ...string) int {
	for index < end && !t.is(index, texts...) {
		index = t.skip(index)
	}
	return min(index, end)
}

// getAngleDelta returns the change in the depth of angle brackets at index.
func (t tokenList) getAngleDelta(index int) int {
	switch t.text(index) {
	case "<":
		return 1
	case "<<":
		return 2
	case ">":
		return -1
	default:
		return 0
	}
}

// skipTypeArguments returns the index after the angle brackets that open at index, or index if there are none.
func (t tokenList) skipTypeArguments(index, end int) int {
	const maxLookahead = 128
	const maxDepth = 10

	depth := 0
	next := index
	for range maxLookahead {
		depth += t.getAngleDelta(next)
		if next >= end || depth > maxDepth || t.is(next, ";") || (depth <= 0 && next == index) {
			break
		}
		next = t.skip(next)
		if depth <= 0 {
			return next
		}
	}
	return index
}

// joinText concatenates the tokens from index up to end.
func (t tokenList) joinText(index, end int) string {
	var joined strings.Builder
	for ; index < end && joined.Len() <= maxNameLength; index++ {
		joined.WriteString(t.text(index))
	}
	return joined.String()
}

// matchBrackets sets the pair of every token. If the first branch of a preprocessor conditional has unbalanced
// brackets, those of its other branches are ignored.
func (t tokenList) matchBrackets() {
	var open, conditionalDepths []int
	ignoredLevel := 0

	for index := range t {
		current := &t[index]
		current.pair = int32(index)

		switch {
		case current.kind == tokenDirective:
			level := len(conditionalDepths)
			isUnbalanced := level > 0 && conditionalDepths[level-1] != len(open)
			switch {
			case strings.HasPrefix(current.text, "# if"):
				conditionalDepths = append(conditionalDepths, len(open))
			case level == 0:
			case strings.HasPrefix(current.text, "# el") && ignoredLevel == 0 && isUnbalanced:
				ignoredLevel = level
			case strings.HasPrefix(current.text, "# endif"):
				conditionalDepths = conditionalDepths[:level-1]
				if ignoredLevel == level {
					ignoredLevel = 0
				}
			}
		case ignoredLevel > 0:
		case current.kind == tokenOpen:
			open = append(open, index)
		case current.kind == tokenClose && len(open) > 0:
			current.pair = int32(open[len(open)-1])
			t[current.pair].pair = int32(index)
			open = open[:len(open)-1]
		}
	}
}
