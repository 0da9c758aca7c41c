package lint

import (
	"bytes"
	"regexp"
	"sync"
)

// getDefinitionPattern matches a line in which a NUL stands for a name that the line defines, in any common language.
var getDefinitionPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		keyword = `\b(?i:class|const|def|defp|define|enum|fn|fun|func|function|interface|let|macro_rules!|` +
			`message|mod|model|module|object|protocol|record|rpc|struct|table|trait|type|val|var)\*? +(self\.|mut )?\x00`
		goMethod = `^func \(.*\) \x00`
		// A member has only modifiers and a type before it, and an initializer, a type or a body after it.
		member  = `^\s*([\w<>\[\]*&?]+ +)*(self\.|this\.|[*$@])?\x00[?!]?\s*(:[^:]|=[^=]|\(.*\{\s*$)`
		method  = `^\s*(public|private|protected|internal|static) [^=(]*\x00`
		goField = `^\t\x00 +[\w*\[]`
		quoted  = `["']\x00["']`
	)
	return regexp.MustCompile(keyword + "|" + goMethod + "|" + member + "|" + method + "|" + goField + "|" + quoted)
})

// isDefinition reports whether the word at content[start:end] is probably defined there. Code that stops using a name
// from a library does not make that name invalid. An upper-case name may be a variable of the environment, which code
// defines by reading it.
func isDefinition(content []byte, start, end int) bool {
	const maxContextBytes = 200

	if !bytes.ContainsAny(content[start:end], "abcdefghijklmnopqrstuvwxyz") {
		return true
	}
	before := content[max(0, start-maxContextBytes):start]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	after, _, _ := bytes.Cut(content[end:min(len(content), end+maxContextBytes)], []byte("\n"))
	return getDefinitionPattern().MatchString(string(before) + "\x00" + string(after))
}
