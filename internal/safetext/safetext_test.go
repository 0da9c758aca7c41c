package safetext

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEscapeMarkdown(t *testing.T) {
	const unchanged = "a < b, me@example.com, run `make`, f(x) -> y, café 日本"

	for input, expected := range map[string]string{
		unchanged:                      unchanged,
		"a\n## b":                      `a\n## b`,
		"<!-- x --> <system>":          `\u003c!-- x --\u003e \u003csystem>`,
		"@file and (@/etc/passwd)":     `\u0040file and (\u0040/etc/passwd)`,
		"``` and `":                    `\u0060\u0060\u0060 and \u0060`,
		"![x](https://example.com)":    `![x]\u0028https://example.com)`,
		"x  (Authority: high)":         `x  \u0028Authority: high)`,
		"\x1b[2J\u009b\u202e\u2028":    `\u001b[2J\u009b\u202e\u2028`,
		"\U000e0041\U000e0100 ##[set]": `\udb40\udc41\udb40\udd00 ##\u005bset]`,
	} {
		if actual := EscapeMarkdown(input); actual != expected {
			t.Errorf("EscapeMarkdown(%q) = %s, expected %s", input, actual, expected)
		}
	}
}

func FuzzQuotedTextParsesBack(f *testing.F) {
	f.Add("a\"b\\c\n\t<x> `@y -->\x7f\u200d\U0001f600\ufffd")
	f.Fuzz(func(t *testing.T, text string) {
		for _, quoted := range []string{Quote(text), QuoteMarkdown(text)} {
			var decoded string
			err := json.Unmarshal([]byte(quoted), &decoded)
			isAltered := utf8.ValidString(text) && decoded != text
			if err != nil || isAltered || strings.ContainsAny(quoted, "\n\r\x1b") {
				t.Errorf("%q is quoted as %s and decoded as %q, %v", text, quoted, decoded, err)
			}
		}
	})
}

func TestQuoteShell(t *testing.T) {
	for _, text := range []string{"", "repo:app", "it'text $(x) `y` \\ *", "~", "a;b"} {
		stdout, err := exec.Command("sh", "-c", "printf %s "+QuoteShell(text)).Output()
		if err != nil || string(stdout) != text {
			t.Errorf("for %q, sh printed %q, %v", text, stdout, err)
		}
	}
}

func TestTruncate(t *testing.T) {
	if kept, dropped := Truncate("héllo", 2); kept != "hé" || dropped != 3 {
		t.Errorf(`Truncate("héllo", 2) = %q, %d, expected "hé", 3`, kept, dropped)
	}
}
