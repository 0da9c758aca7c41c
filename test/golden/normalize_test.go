package golden

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const prosePlaceholder = "<text>"

// isProseField reports whether the strings in the JSON field name are written for people or models.
func isProseField(name string) bool {
	const names = `message hint summary next warnings reason fix description instructions cut markdown
		findings problem note why goal about refused taint events held
		additionalContext additional_context permissionDecisionReason systemMessage agent_message user_message`
	return slices.Contains(strings.Fields(names), name)
}

// replaceProse indents the JSON values in content and replaces their prose by a placeholder. If content is not JSON,
// all of it is prose.
func replaceProse(content string) string {
	var output strings.Builder
	decoder := jsontext.NewDecoder(strings.NewReader(content))
	encoder := jsontext.NewEncoder(&output, jsontext.WithIndent("  "))

	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return output.String()
		}
		if err != nil {
			return prosePlaceholder + "\n"
		}

		containerKind, tokenCount := decoder.StackIndex(decoder.StackDepth())
		isName := containerKind == '{' && tokenCount%2 == 1
		if token.Kind() == '"' && !isName {
			token = jsontext.String(replaceProseValue(decoder.StackPointer(), containerKind, token.String()))
		}
		if err := encoder.WriteToken(token); err != nil {
			return prosePlaceholder + "\n"
		}
	}
}

// replaceProseValue returns value, or a placeholder if the string at pointer is prose. A finding keeps its class.
func replaceProseValue(pointer jsontext.Pointer, containerKind jsontext.Kind, value string) string {
	if containerKind == '[' {
		pointer = pointer.Parent()
	}
	name := pointer.LastToken()

	// A field named text is data inside a fact's value, and prose everywhere else.
	isProse := isProseField(name) || name == "text" && pointer.Parent().LastToken() != "value"
	if !isProse || value == "" {
		return value
	}

	class, _, hasClass := strings.Cut(value, ": ")
	if name == "findings" && hasClass {
		return class + ": " + prosePlaceholder
	}
	return prosePlaceholder
}

// A normalizer replaces the parts of an output that differ between runs. Equal paths and IDs get equal numbers.
type normalizer struct {
	paths     []string
	idNumbers map[string]int
}

func newNormalizer() *normalizer { return &normalizer{idNumbers: map[string]int{}} }

func (n *normalizer) addPath(path string) {
	if !slices.Contains(n.paths, path) {
		n.paths = append(n.paths, path)
	}
}

type substitution struct {
	pattern     *regexp.Regexp
	replacement string
}

// getSubstitutions returns the unnumbered placeholders. Times have no number, because whether two of them are equal
// depends on the machine's speed. The scenarios' fixed times are before 2026 or after 2089, and are not replaced.
var getSubstitutions = sync.OnceValue(func() []substitution {
	const date = `\b20(?:2[6-9]|[3-8]\d)-\d\d-\d\d`

	var substitutions []substitution
	for _, pair := range [][2]string{
		{date + `[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?`, "<time>"},
		{date, "<date>"},
		{`\b(?:1[89]|2\d)\d{11}\b`, "<milliseconds>"},
		{`(?s)(-----BEGIN PGP PUBLIC KEY BLOCK-----).*?(-----END)`, "$1<key>$2"},
		{`("bytes": )\d+`, "$1<size>"}, // of generated files, which contain prose
		{`("pid": |\b(?:process|pid) )\d+`, "$1<pid>"},
		{`(git(?: version)? +)\d+(?:\.\d+)+`, "$1<version>"},
		{`("version": ?"|dent8(?: version)? )v?\d+\.\d+\.\d+[\w.+-]*`, "$1<version>"},
	} {
		substitutions = append(substitutions, substitution{pattern: regexp.MustCompile(pair[0]), replacement: pair[1]})
	}
	return substitutions
})

const minIDLength = 8

// getIDPattern matches IDs, hashes and fingerprints, also after an escaped newline in a JSON string.
var getIDPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`(?:\\n|\b)(?:[0-9a-f]{%[1]d,}|[0-9A-F]{%[1]d,})\b`, minIDLength))
})

// replaceVariables returns text with placeholders. An ID becomes <idNUMBER:LENGTH>, and shares its number with its
// abbreviations.
func (n *normalizer) replaceVariables(text string) string {
	for index, path := range n.paths {
		text = strings.ReplaceAll(text, path, fmt.Sprintf("<path%d>", index))
	}
	for _, s := range getSubstitutions() {
		text = s.pattern.ReplaceAllString(text, s.replacement)
	}

	return getIDPattern().ReplaceAllStringFunc(text, func(match string) string {
		id := strings.TrimPrefix(match, `\n`)
		prefix := strings.ToLower(id[:minIDLength])
		if n.idNumbers[prefix] == 0 {
			n.idNumbers[prefix] = len(n.idNumbers) + 1
		}
		return fmt.Sprintf("%s<id%d:%d>", strings.TrimSuffix(match, id), n.idNumbers[prefix], len(id))
	})
}

func TestReplaceProseIgnoresOnlyWording(t *testing.T) {
	const original = `{"code":"conflict","message":"old","findings":["DRIFT: old"],"value":{"text":"postgres"}}`

	for _, test := range []struct {
		from, to  string
		isVisible bool
	}{
		{from: "old", to: "new wording", isVisible: false},
		{from: "conflict", to: "not-found", isVisible: true},
		{from: "DRIFT", to: "TAINT", isVisible: true},
		{from: "postgres", to: "sqlite", isVisible: true},
		{from: "message", to: "hint", isVisible: true},
	} {
		isVisible := replaceProse(original) != replaceProse(strings.ReplaceAll(original, test.from, test.to))
		if isVisible != test.isVisible {
			t.Errorf("changing %q to %q: visible is %t, expected %t", test.from, test.to, isVisible, test.isVisible)
		}
	}
}
