package instructions

import (
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/instructions/rules"
	"dent8/internal/primitive"
)

// A Document is the dent8 content of an instruction file. Line numbers start at 1.
type Document struct {
	// Block is the managed block, or nil.
	Block *Block
	// Proposals are the non-blank lines of the code fences tagged dent8. Each is expected to be a JSON proposal.
	Proposals []Line
	// Mentions are the stream URIs in prose, such as those of a pasted pack.
	Mentions []Mention
}

// A Line is one line of a file.
type Line struct {
	Number int
	Text   string
}

// A Mention is a stream URI outside the managed block.
type Mention struct {
	Line int
	Name primitive.Name
	// Value is the value that the line gives for the stream, or zero.
	Value fact.Value
}

// Parse parses the content of an instruction file. It fails if content is not text, if the markers are unbalanced or
// duplicated, or if an unclosed fence contains a marker or proposals.
func Parse(content []byte) (*Document, error) {
	src, err := parseSource(content)
	if err != nil {
		return nil, err
	}

	document := &Document{}
	lines := src.markdown.Lines
	for index, line := range lines {
		if line.Kind == rules.ProseLine {
			document.Mentions = append(document.Mentions, findMentions(Line{Number: index + 1, Text: line.Text})...)
		}
	}
	for _, fence := range src.markdown.Fences {
		if !src.isProposalFence(fence) {
			continue
		}
		for number := fence.First + 1; number < fence.Last; number++ {
			if text := strings.TrimSpace(lines[number-1].Text); text != "" {
				document.Proposals = append(document.Proposals, Line{Number: number, Text: text})
			}
		}
	}
	if src.hasBlock() {
		document.Block = src.parseBlock()
	}
	return document, nil
}

func findMentions(line Line) []Mention {
	if !strings.Contains(line.Text, "dent8://") {
		return nil
	}

	var mentions []Mention
	for _, word := range SplitWords(line.Text) {
		if name, err := primitive.ParseURI(word); err == nil {
			mentions = append(mentions, Mention{Line: line.Number, Name: name,
				Value: findMentionedValue(line.Text, word)})
		}
	}
	return mentions
}

// findMentionedValue returns the value that follows uri and an equals sign, or the value on a pack line that ends
// with uri. It returns the zero value if there is none, or if the value is truncated.
func findMentionedValue(line, uri string) fact.Value {
	_, text, found := strings.Cut(strings.Replace(line, uri+"` = ", uri+" = ", 1), uri+" = ")
	if !found && strings.Contains(line, ", ref: "+uri+")") {
		_, text, _ = strings.Cut(line, "` = ")
	}

	value, rest, err := cutValue(text)
	if err != nil || strings.HasPrefix(rest, "…") {
		return fact.Value{}
	}
	return value
}

// SplitWords splits prose at spaces, brackets and quotes, and removes sentence punctuation from the end of each word.
func SplitWords(text string) []string {
	words := strings.FieldsFunc(text, func(char rune) bool {
		return strings.ContainsRune(" \t\n`'\"“”‘’()[]<>{},;*|—", char)
	})
	for index, word := range words {
		words[index] = strings.TrimRight(word, ".:!?")
	}
	return words
}
