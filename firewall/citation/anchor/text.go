package anchor

import (
	"iter"
	"strings"
)

// resolveText finds the first occurrence of target. If there is no exact occurrence, it ignores white space, quote
// style and trailing commas. The content of the match is target itself.
func (f *File) resolveText(target string) (Match, error) {
	match := Match{Anchor: Anchor{Kind: Text, Path: f.path, Target: target}, Content: []byte(target)}
	if start := strings.Index(f.source, target); start >= 0 {
		match.Span = f.getSpan(start, start+len(target))
		return match, nil
	}

	needle := foldText(target)
	index := strings.Index(foldText(f.source), needle)
	if index < 0 || needle == "" {
		return Match{}, newError(NotFound, "resolve text %q: %s does not contain the string", target, f.path)
	}

	start := 0
	position := 0
	for offset := range foldBytes(f.source) {
		if position == index {
			start = offset
		}
		position++
		if position == index+len(needle) {
			match.Span = f.getSpan(start, offset+1)
			break
		}
	}
	return match, nil
}

func foldText(text string) string {
	var folded strings.Builder
	for _, char := range foldBytes(text) {
		folded.WriteByte(char)
	}
	return folded.String()
}

// foldBytes yields the significant bytes of text with their offsets. White space is significant only after a word that
// another word or the end of text follows, or before a word that starts text.
func foldBytes(text string) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		for offset := 0; offset < len(text); offset++ {
			char := text[offset]
			next := offset + 1
			for (isSpace(char) || char == ',') && next < len(text) && isSpace(text[next]) {
				next++
			}

			start := offset
			switch {
			case isSpace(char):
				offset = next - 1
				followsWord := start == 0 || isWordByte(text[start-1])
				precedesWord := next == len(text) || isWordByte(text[next])
				if !followsWord || !precedesWord {
					continue
				}
				char = ' '
			case char == ',' && next < len(text) && strings.IndexByte(")]}", text[next]) >= 0:
				continue
			case char == '\'':
				char = '"'
			}
			if !yield(start, char) {
				return
			}
		}
	}
}
