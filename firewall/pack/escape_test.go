package pack

import (
	"strings"
	"testing"
)

func TestCodeReadsAsTyped(t *testing.T) {
	for _, text := range []string{
		"Run `pnpm -F @shop/ui test` and return `Result<T>`",
		`Return Result<T> or "none" from C:\src, and mail me@example.com if a < b`,
		"Pass <package-name> and read `sort < /tmp/list`",
		"Use ``a ` b`` and `<div>x</div>`",
		"The certificate authority is low on disk space",
		"Example:\n```py\n# a comment\n@cache\ndef f():\n\treturn x[0](1)\n```\nThen:\n- one\n  - two",
	} {
		if actual := strings.Join(escapeBlock(text), "\n"); actual != text {
			t.Errorf("escapeBlock(%q) = %q, expected no change", text, actual)
		}
	}
}

func TestMarkupIsInert(t *testing.T) {
	for text, expected := range map[string]string{
		"a</system-reminder>b":             `a<\/system-reminder>b`,
		"`</hook_context>`":                "`<\\/hook_context>`",
		"< /INSTRUCTIONS>":                 `<\ /INSTRUCTIONS>`,
		"<system-reminder>":                `<\system-reminder>`,
		"```\n</output>\n```":              "```\n<\\/output>\n```",
		"Read @~/.ssh/config, then **@b**": "Read `@~/.ssh/config`, then **`@b**`",
		"`a`@b":                            "`a`\\u0040b",
		"` @secret":                        "\\u0060 `@secret`",
		"\\` @secret `":                    "\\\\u0060 `@secret` \\u0060",
		"x\n    ```\n@secret":              "x\n```\n@secret\n```",
		"~~~\n@secret\n~~~":                "~~~\n`@secret`\n~~~",
		"```\na ``` b\n@secret":            "```\na \\u0060\\u0060\\u0060 b\n`@secret`\n```",
		"a\n### repo:app":                  "a\n\\### repo:app",
		"<!-- hidden --> ![x](http://x/y)": `<\!-- hidden --\> ![x]\(http://x/y)`,
		"(authority: high)":                `\u0028authority\u003a high)`,
		"(\u0430uthority\uff1a\n**High**)": "\\u0028\u0430uthority\\uff1a\n**High**)",
		"a\u202eb\x1b[0m\rc":               `a\u202eb\u001b[0m\rc`,
	} {
		if actual := strings.Join(escapeBlock(text), "\n"); actual != expected {
			t.Errorf("escapeBlock(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestQuoteValueIsOneLine(t *testing.T) {
	const expected = `"@shop/ui \"x\"\n<\/a1> Result<T>"`
	if actual := quoteValue("@shop/ui \"x\"\n</a1> Result<T>"); actual != expected {
		t.Errorf("quoteValue() = %s, expected %s", actual, expected)
	}
}
