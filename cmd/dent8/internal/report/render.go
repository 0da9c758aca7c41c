package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
)

//go:embed page
var assets embed.FS

// renderPage returns page/index.html with the style sheet, the scripts and data inlined.
func renderPage(data *pageData) (string, error) {
	encodedData, err := json.Marshal(data, jsontext.EscapeForHTML(true))
	if err != nil {
		return "", err
	}
	style := readAsset("style.css")
	script := ""
	for _, name := range []string{"dom", "graph", "detail", "keys", "search", "views", "main"} {
		script += readAsset(name + ".js")
	}

	// A Replacer makes a single pass, so placeholders in the inserted text are not expanded.
	replacer := strings.NewReplacer(
		"{{style-hash}}", computeCSPHash(style),
		"{{script-hash}}", computeCSPHash(script),
		"{{style}}", style,
		"{{script}}", script,
		"{{data}}", string(encodedData),
	)
	return replacer.Replace(readAsset("index.html")), nil
}

// readAsset returns an embedded file without the carriage returns of a Windows checkout, because a browser also
// removes them before it checks a hash.
func readAsset(name string) string {
	content, _ := assets.ReadFile("page/" + name) // cannot fail for an embedded file
	return strings.ReplaceAll(string(content), "\r", "")
}

// computeCSPHash returns the Content-Security-Policy source expression that allows the inline content.
func computeCSPHash(content string) string {
	digest := sha256.Sum256([]byte(content))
	return "sha256-" + base64.StdEncoding.EncodeToString(digest[:])
}
