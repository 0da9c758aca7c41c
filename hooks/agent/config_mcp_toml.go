package agent

import (
	"errors"
	"reflect"
	"slices"
	"strings"
)

const (
	serverTableHeader    = "[mcp_servers.dent8]"
	serverSubtablePrefix = "[mcp_servers.dent8."
)

var errUnsupportedServerSyntax = errors.New("mcp_servers is not written as [mcp_servers.NAME] tables")

// A tomlServerEditor manages the table serverTableHeader. It edits lines, because no TOML library preserves comments.
// It parses the result again, and rejects the edit if any other setting has changed.
type tomlServerEditor struct {
	// server is the body of the table.
	server string
}

func (e tomlServerEditor) addEntries(content string) (string, error) {
	otherSettings, server, err := extractTOMLServer(content)
	if err != nil {
		return "", err
	}
	if server != nil {
		return e.addMissingKeys(content, otherSettings, server)
	}
	if hasInlineServerTable(content) {
		return "", errUnsupportedServerSyntax
	}

	table := serverTableHeader + "\n" + e.server
	switch {
	case content == "":
		table += "\n"
	case strings.HasSuffix(content, "\n"):
		table = "\n" + table + "\n"
	default:
		table = "\n\n" + table
	}
	if strings.Contains(content, "\r\n") {
		table = strings.ReplaceAll(table, "\n", "\r\n")
	}

	edited := content + table
	return edited, verifyTOMLEdit(edited, otherSettings, true)
}

// addMissingKeys completes the table server if an earlier version wrote it, and otherwise returns content.
func (e tomlServerEditor) addMissingKeys(content string, otherSettings, server map[string]any) (string, error) {
	expected, err := parseTOML(e.server)
	if err != nil || !isEarlierServer(server, expected) {
		return content, err
	}

	lines := slices.Collect(strings.Lines(content))
	headerIndex := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(strings.TrimLeft(line, "\ufeff \t"), serverTableHeader)
	})
	if headerIndex < 0 { // the user wrote the table in another syntax
		return content, nil
	}

	lineEnding := "\n"
	if strings.Contains(content, "\r\n") {
		lineEnding = "\r\n"
	}
	for _, assignment := range strings.Split(e.server, "\n") {
		key, _, _ := strings.Cut(assignment, " =")
		if server[key] == nil {
			lines[headerIndex] += assignment + lineEnding
		}
	}

	edited := strings.Join(lines, "")
	return edited, verifyTOMLEdit(edited, otherSettings, true)
}

func (tomlServerEditor) removeEntries(content string) (string, error) {
	otherSettings, server, err := extractTOMLServer(content)
	program, _ := server["command"].(string)
	if err != nil || !isDent8Program(program) {
		return content, err
	}

	edited := removeServerTables(content)
	if !strings.HasSuffix(content, "\n") {
		edited = strings.TrimSuffix(strings.TrimSuffix(edited, "\n"), "\r")
	}
	return edited, verifyTOMLEdit(edited, otherSettings, false)
}

func (tomlServerEditor) hasEntries(content string) (bool, error) {
	_, server, err := extractTOMLServer(content)
	return server != nil, err
}

// extractTOMLServer parses content, and separates dent8's server, which may be nil, from the other settings.
func extractTOMLServer(content string) (otherSettings, server map[string]any, err error) {
	otherSettings, err = parseTOML(content)
	if err != nil {
		return nil, nil, err
	}

	servers, hasServers := otherSettings["mcp_servers"].(map[string]any)
	if !hasServers {
		return otherSettings, nil, nil
	}

	server, _ = servers["dent8"].(map[string]any)
	delete(servers, "dent8")
	if len(servers) == 0 {
		delete(otherSettings, "mcp_servers")
	}
	return otherSettings, server, nil
}

// hasInlineServerTable reports whether content assigns mcp_servers directly. TOML forbids extending an inline table,
// but the parser in use would accept it.
func hasInlineServerTable(content string) bool {
	for line := range strings.SplitSeq(content, "\n") {
		key, _, _ := strings.Cut(line, "=")
		if strings.Trim(key, "\ufeff \t\"'") == "mcp_servers" {
			return true
		}
	}
	return false
}

// removeServerTables removes dent8's table and subtables, and one blank line before each. It preserves comments and
// other blank lines.
func removeServerTables(content string) string {
	var keptLines []string
	isInServerTable := false

	for line := range strings.Lines(content) {
		text := strings.Trim(line, "\ufeff \t\r\n")
		if strings.HasPrefix(text, "[") {
			isInServerTable = strings.HasPrefix(text, serverTableHeader) ||
				strings.HasPrefix(text, serverSubtablePrefix)
			lastIndex := len(keptLines) - 1
			if isInServerTable && lastIndex >= 0 && strings.TrimSpace(keptLines[lastIndex]) == "" {
				keptLines = keptLines[:lastIndex]
			}
		}

		if !isInServerTable || text == "" || strings.HasPrefix(text, "#") {
			keptLines = append(keptLines, line)
		}
	}
	return strings.Join(keptLines, "")
}

// verifyTOMLEdit checks that edited contains exactly expectedSettings, and dent8's server if expectsServer is true.
func verifyTOMLEdit(edited string, expectedSettings map[string]any, expectsServer bool) error {
	otherSettings, server, err := extractTOMLServer(edited)
	hasServer := server != nil
	if err != nil || hasServer != expectsServer || !reflect.DeepEqual(otherSettings, expectedSettings) {
		return errUnsupportedServerSyntax
	}
	return nil
}
