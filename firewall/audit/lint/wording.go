package lint

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"dent8/firewall/instructions/rules"
)

// getRemovalPattern matches wording which states that something does not exist.
var getRemovalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(removed|deleted|renamed|retired|no longer|former(ly)?|previously|used to be|` +
		`replaced|superseded|obsolete|(moved|migrated|ported|extracted) from|(merged|folded) into|` +
		`(do|does|did)( not|n't) exist|there (is|are) no|(is|are) gone)\b|` +
		`削除|廃止|已删除|已移除|удал[её]н|eliminad|removid`)
})

// getHypotheticalPattern matches wording which introduces an example, a prohibition, an optional file, a file to be
// created, or a file of another project.
var getHypotheticalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(e\.g|eg|ex|ej|examples?|ejemplos?|exemplos?|for instance|such as|like|` +
		`not|no|never|don't|avoid|instead of|rather than|wrong|bad|old|legacy|` +
		`if (it |one )?(exists?|present|available|missing|any)|when present|optional(ly)?|` +
		`creat(e|es|ed|ing)|new|generat(e|es|ed|ing)|outputs?|writes?|written|saves?|saved|produces?|emits?|` +
		`add|adding|put|planned|future|todo|will|would|upstream|external|their|user's|gitignored|untracked|` +
		`(that|other|another|separate|sibling|private) repo(sitory)?)\b|` +
		`\[ \]|例|作成|追加|添加|추가|生成|创建|如|예:|생성|например|созда|❌|→|->`)
})

var getPlaceholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i:(^|[^a-z])(foo|bar|baz|x{3,}|xyz|yyyy|my|your|some|example|sample|name|path/to)` +
		`([^a-z]|$))|` +
		`(^|[/._-])([XYN]|N{2,}|XX|(My|Your|Some|New|Foo|Xxx|my|your)[A-Z]\w*|\w+Name)($|[/._-])|\[[^\]]*\]`)
})

// getProhibitionPattern matches text that ends in a clause which rules out what follows.
var getProhibitionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\b(not|no|never|don't|avoid|instead of|rather than|old|legacy|deprecated)\b|❌)` +
		`[^.;:,—]{0,30}$`)
})

// getExamplePattern matches text that ends within a list of examples.
var getExamplePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\b(e\.g\.?|examples?( \w+)?\**:|for example|for instance|such as|like\b)|` +
		`例如|例[:：]|예:)[^;)]*$`)
})

// getNamingPattern matches wording which prescribes a name instead of referring to something that has it.
var getNamingPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(create|naming|prefix|suffix|(snake|camel|pascal|kebab)[ _-]?case)\b|命名`)
})

// isExemptAfterRemoval reports whether the sentence remains valid although its target, which existed, is gone. An
// example of a name remains valid, but a path to an example does not.
func (r *reference) isExemptAfterRemoval() bool {
	before, after := r.splitSentence()
	if getRemovalPattern().MatchString(before + after) {
		return true
	}

	isIdentifier := r.kind == identifierKind
	isFileName := r.kind == pathKind && !strings.Contains(r.target, "/")
	isIllustration := getExamplePattern().MatchString(before) || getNamingPattern().MatchString(before)
	return (isIdentifier || isFileName) && isIllustration || isIdentifier && getProhibitionPattern().MatchString(before)
}

// isAsserted reports whether the document claims that the target exists, judging by syntax and wording alone.
func (r *reference) isAsserted() bool {
	if !r.isExplicit || getPlaceholderPattern().MatchString(r.target) {
		return false
	}
	before, after := r.splitSentence()
	if r.kind == linkKind || r.kind == importKind {
		return !getRemovalPattern().MatchString(before+after) && !getExamplePattern().MatchString(before)
	}

	context := before + after + "\n" + r.getIntroduction()
	return !getRemovalPattern().MatchString(context) && !getHypotheticalPattern().MatchString(context)
}

var getSentenceEndPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^.][^.][.!?] +[A-Z]|。`)
})

// splitSentence returns the prose before and after the reference in its sentence, without code spans. In a code block,
// after is the line's comment.
func (r *reference) splitSentence() (before, after string) {
	const maxWrappedLines = 2
	const marker = "\x00" // a parsed document has no NUL

	lines := r.document.markdown.Lines
	current := lines[r.line-1]
	if current.Kind != rules.ProseLine {
		_, comment, _ := strings.Cut(current.Text, " #")
		return "", comment
	}

	prose, spans := rules.SplitCodeSpans(current.Text[:r.column] + marker + current.Text[r.column+len(r.text):])
	if index := slices.IndexFunc(spans, func(span string) bool { return strings.Contains(span, marker) }); index >= 0 {
		prose[index] += marker
	}
	before, after, _ = strings.Cut(strings.Join(prose, " "), marker)

	for index := r.line - 1; index > max(0, r.line-1-maxWrappedLines) && isContinuation(lines, index); index-- {
		before = removeCodeSpans(lines[index-1].Text) + " " + before
	}
	for index := r.line; index < min(len(lines), r.line+maxWrappedLines) && isContinuation(lines, index); index++ {
		after += " " + removeCodeSpans(lines[index].Text)
	}

	if ends := getSentenceEndPattern().FindAllStringIndex(before, -1); ends != nil {
		before = before[ends[len(ends)-1][1]-1:]
	}
	after = "  " + after
	if end := getSentenceEndPattern().FindStringIndex(after); end != nil {
		after = after[:end[1]]
	}
	return before, after
}

// isContinuation reports whether the line at index continues the paragraph of the line before it.
func isContinuation(lines []rules.Line, index int) bool {
	previous := strings.TrimSpace(lines[index-1].Text)
	text := strings.TrimLeft(lines[index].Text, " \t>0123456789")
	startsBlock := slices.ContainsFunc([]string{"- ", "* ", "+ ", ". ", "|", "#"}, func(marker string) bool {
		return strings.HasPrefix(text, marker)
	})
	isProse := lines[index-1].Kind == rules.ProseLine && lines[index].Kind == rules.ProseLine
	return isProse && text != "" && !startsBlock && previous != "" && !strings.HasPrefix(previous, "#")
}

// getIntroduction returns the innermost heading of the reference's rule, and the rule's earlier lines that end in a
// colon.
func (r *reference) getIntroduction() string {
	documentRules := r.document.split.Rules
	index := slices.IndexFunc(documentRules, func(rule rules.Rule) bool {
		return rule.Line <= r.line && r.line <= rule.LastLine
	})
	if index < 0 {
		return ""
	}

	rule := documentRules[index]
	headings := strings.Split(rule.Heading, rules.HeadingSeparator)
	parts := []string{headings[len(headings)-1], rule.Text[:rule.LeadInBytes]}
	for _, line := range r.document.markdown.Lines[rule.Line-1 : r.line-1] {
		if strings.HasSuffix(strings.TrimRight(line.Text, "* "), ":") {
			parts = append(parts, line.Text)
		}
	}
	return removeCodeSpans(strings.Join(parts, "\n"))
}

func removeCodeSpans(text string) string {
	prose, _ := rules.SplitCodeSpans(text)
	return strings.Join(prose, " ")
}
