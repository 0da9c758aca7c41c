package anchor

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shellRange is a part of a script that has a replacement in the normalized content.
type shellRange struct {
	start, end int
	// text is empty for a comment.
	text string
	// separator is the marker for an empty range at the end of a command or of a word that contains a substitution.
	separator string
}

// parseShell collects the functions of a script, and the variables that it assigns outside functions.
func parseShell(filePath, source string) (outline, error) {
	variant := syntax.LangBash
	switch path.Ext(filePath) {
	case ".zsh", ".zshrc":
		variant = syntax.LangZsh
	case ".bats":
		variant = syntax.LangBats
	}
	parser := syntax.NewParser(syntax.KeepComments(true), syntax.Variant(variant))
	script, err := parser.Parse(strings.NewReader(source), "")
	if err != nil {
		return outline{}, err
	}
	tokens := newShellStream(source, listShellRanges(source, script))
	return outline{stream: tokens, definitions: collectShell(script)}, nil
}

func getShellOffsets(node syntax.Node) (start, end int) {
	return int(node.Pos().Offset()), int(node.End().Offset())
}

func collectShell(script *syntax.File) []definition {
	var definitions []definition
	functionEnd := 0
	addAssignments := func(assignments []*syntax.Assign) {
		for _, assignment := range assignments {
			start, end := getShellOffsets(assignment)
			if assignment.Name != nil && !assignment.Naked && start >= functionEnd {
				definitions = append(definitions, definition{name: assignment.Name.Value, start: start, end: end})
			}
		}
	}

	for node := range syntax.Preorder(script) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			start, end := getShellOffsets(node)
			functionEnd = max(functionEnd, end)
			if node.Name != nil {
				definitions = append(definitions, definition{name: node.Name.Value, start: start, end: end})
			}
		case *syntax.DeclClause:
			addAssignments(node.Args)
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				addAssignments(node.Assigns)
			}
		}
	}
	return definitions
}

// listShellRanges returns the words, comments and command ends of script in source order.
func listShellRanges(source string, script *syntax.File) []shellRange {
	var ranges []shellRange
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Comment:
			start, end := getShellOffsets(node)
			ranges = append(ranges, shellRange{start: start, end: end})
		case *syntax.FuncDecl:
			if node.Name != nil {
				start, _ := getShellOffsets(node)
				body, _ := getShellOffsets(node.Body)
				ranges = append(ranges, shellRange{start: start, end: body, text: node.Name.Value + "()"})
			}
		case *syntax.CallExpr, *syntax.DeclClause:
			_, end := getShellOffsets(node)
			ranges = append(ranges, shellRange{start: end, end: end, separator: ";"})
		case *syntax.Word:
			start, end := getShellOffsets(node)
			if slices.ContainsFunc(node.Parts, hasShellCode) {
				ranges = append(ranges, shellRange{start: end, end: end, separator: ","})
				return true
			}
			ranges = append(ranges, shellRange{start: start, end: end, text: source[start:min(end, len(source))]})
			return false
		case *syntax.Lit, *syntax.SglQuoted, *syntax.ParamExp:
			start, end := getShellOffsets(node)
			ranges = append(ranges, shellRange{start: start, end: end, text: source[start:min(end, len(source))]})
			return false
		}
		return true
	})
	slices.SortStableFunc(ranges, func(a, b shellRange) int { return a.start - b.start })
	return ranges
}

// hasShellCode reports whether part is or contains a substitution, in which white space is not significant.
func hasShellCode(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
		return true
	case *syntax.DblQuoted:
		return slices.ContainsFunc(part.Parts, hasShellCode)
	default:
		return false
	}
}

func newShellStream(source string, ranges []shellRange) *stream {
	s := &stream{}
	offset := 0
	startsLine := true
	for _, current := range append(ranges, shellRange{start: len(source), end: len(source)}) {
		// The text between ranges consists of keywords and operators.
		for ; offset < min(current.start, len(source)); offset++ {
			switch char := source[offset]; {
			case char == '\n' || char == ';':
				startsLine = true
			case !isSpace(char) && char != '\\':
				s.appendToken(source[offset:offset+1], offset, offset+1, startsLine)
				startsLine = false
			}
		}

		if current.separator != "" {
			s.appendSeparator(current.separator)
		} else if current.text != "" && current.start >= offset {
			s.appendToken(current.text, current.start, current.end, startsLine)
			startsLine = false
		}
		offset = max(offset, current.end)
	}
	return s
}
