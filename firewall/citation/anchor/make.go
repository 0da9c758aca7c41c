package anchor

import (
	"iter"
	"strings"
)

// parseMake collects the targets and variables of a makefile. The tab that starts a recipe line is significant.
func parseMake(source string) outline {
	result := outline{stream: &stream{}}
	// The definitions from index firstOpen onward extend over the recipe or define block that follows.
	firstOpen := 0
	isInDefine := false
	extendOpen := func(end int) {
		for index := firstOpen; index < len(result.definitions); index++ {
			result.definitions[index].end = end
		}
	}
	openEnd := 0
	startDefinitions := func(names []string, start, end int) {
		extendOpen(openEnd)
		firstOpen = len(result.definitions)
		openEnd = end
		for _, name := range names {
			result.definitions = append(result.definitions, definition{name: name, start: start})
		}
	}

	isInRule := false
	for start, line := range splitLogicalLines(source) {
		isRecipe := isInRule && strings.HasPrefix(line, "\t")
		if strings.HasPrefix(strings.TrimSpace(line), "#") || strings.TrimSpace(line) == "" {
			continue
		}
		if !isRecipe && !isInDefine {
			line = removeMakeComment(line)
		}
		end := start + len(strings.TrimRight(line, " \t\n"))
		operator, operatorEnd := findMakeOperator(line)
		words := strings.Fields(line[:operator])
		for len(words) > 1 && (words[0] == "export" || words[0] == "override") {
			words = words[1:]
		}
		keyword := ""
		if len(words) > 0 {
			keyword, _, _ = strings.Cut(words[0], "(")
		}

		switch {
		case isRecipe || isInDefine:
			isInDefine = isInDefine && keyword != "endef"
			openEnd = end
			operator = len(line)
			operatorEnd = len(line)
		case strings.Contains(" ifeq ifneq ifdef ifndef else ", " "+keyword+" "):
		case keyword == "endif":
		case keyword == "define" && len(words) > 1:
			isInDefine = true
			isInRule = false
			startDefinitions(words[1:2], start, end)
		case operator < len(line):
			isInRule = !strings.Contains(line[operator:operatorEnd], "=")
			startDefinitions(words, start, end)
		}

		if isRecipe {
			result.stream.appendToken(indentText, start, start+1, true)
		}
		appendMakeWords(result.stream, line[:operator], start)
		appendMakeWords(result.stream, line[operator:operatorEnd], start+operator)
		appendMakeWords(result.stream, line[operatorEnd:], start+operatorEnd)
		result.stream.appendSeparator(";")
	}
	extendOpen(openEnd)
	return result
}

// appendMakeWords appends the words of text. White space inside quotes is significant, and line continuations are not.
func appendMakeWords(s *stream, text string, offset int) {
	quote := byte(0)
	previousEnd := 0
	for start, word := range splitWords(text) {
		end := start + len(word)
		if word == `\` {
			continue
		}
		gap := text[previousEnd:start]
		if quote != 0 && !strings.Contains(gap, "\n") {
			word = gap + word
		}
		s.appendToken(word, offset+start, offset+end, strings.Contains(gap, "\n"))
		previousEnd = end

		for _, char := range []byte(word) {
			if char == quote {
				quote = 0
			} else if quote == 0 && (char == '"' || char == '\'') {
				quote = char
			}
		}
	}
}

// splitLogicalLines yields the offset and text of each line, together with its continuation lines.
func splitLogicalLines(source string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		end := 0
		for line := range strings.Lines(source) {
			end += len(line)
			if strings.HasSuffix(line, "\\\n") && end < len(source) {
				continue
			}
			if !yield(start, source[start:end]) {
				return
			}
			start = end
		}
	}
}

func removeMakeComment(line string) string {
	for index := range len(line) {
		if line[index] == '#' && (index == 0 || line[index-1] != '\\') {
			return line[:index]
		}
	}
	return line
}

// findMakeOperator returns the byte range of the first rule or assignment operator outside a variable reference, or an
// empty range at the end of line.
func findMakeOperator(line string) (start, end int) {
	depth := 0
	for index := range len(line) {
		switch char := line[index]; {
		case char == '(' || char == '{':
			depth++
		case char == ')' || char == '}':
			depth--
		case depth > 0 || (char == ':' && index > 0 && line[index-1] == '\\'):
		case char == ':' || char == '=':
			return len(strings.TrimRight(line[:index], "?+!")), len(line) - len(strings.TrimLeft(line[index:], ":="))
		}
	}
	return len(line), len(line)
}
