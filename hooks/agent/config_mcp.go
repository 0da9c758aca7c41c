package agent

import (
	"encoding/json/v2"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"dent8/hooks/agent/jsonc"
	"dent8/internal/agenthost"
)

// newServerEditor returns the configEditor that manages the MCP entry of host in file. The editor never changes a value
// of an existing server named dent8, and removes the server only if its program is dent8.
func newServerEditor(file string, host *agenthost.Host) configEditor {
	if path.Ext(file) == ".toml" {
		return tomlServerEditor{server: host.MCPServer}
	}

	editor := jsonServerEditor{serversKey: "mcpServers", server: host.MCPServer}
	if host.MCPServersKey != "" {
		editor.serversKey = host.MCPServersKey
	}
	return editor
}

func isDent8Program(program string) bool {
	baseName := path.Base(strings.ReplaceAll(program, `\`, "/"))
	return strings.TrimSuffix(baseName, ".exe") == "dent8"
}

// isEarlierServer reports whether server differs from expected only by missing options. An entry that the user has
// changed may sign with another identity, so it must not receive the option that approves its tools.
func isEarlierServer(server, expected map[string]any) bool {
	for key, value := range server {
		if !reflect.DeepEqual(value, expected[key]) {
			return false
		}
	}
	return server["command"] != nil && server["args"] != nil
}

// A jsonServerEditor manages the member "dent8" of the object serversKey.
type jsonServerEditor struct {
	serversKey string
	// server is the JSON value of the member.
	server string
}

func (e jsonServerEditor) addEntries(content string) (string, error) {
	return editJSON(content, func(root jsonc.Node) error {
		servers, err := root.Ensure(e.serversKey, "{}")
		if err != nil {
			return err
		}
		server, err := servers.Ensure("dent8", e.server)
		if err != nil {
			return err
		}
		return e.addMissingKeys(server)
	})
}

// addMissingKeys completes server if an earlier version wrote it.
func (e jsonServerEditor) addMissingKeys(server jsonc.Node) error {
	var actual, expected map[string]any
	if err := json.Unmarshal([]byte(server.JSON()), &actual, agenthost.PayloadOptions()); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(e.server), &expected); err != nil {
		return err
	}
	if !isEarlierServer(actual, expected) {
		return nil
	}

	for _, key := range slices.Sorted(maps.Keys(expected)) {
		value, err := json.Marshal(expected[key])
		if err != nil {
			return err
		}
		if _, err := server.Ensure(key, string(value)); err != nil {
			return err
		}
	}
	return nil
}

func (e jsonServerEditor) removeEntries(content string) (string, error) {
	return editJSON(content, func(root jsonc.Node) error {
		servers := root.Get(e.serversKey)
		server := servers.Get("dent8")
		program := server.Get("command")
		if arguments := program.Children(); len(arguments) > 0 {
			program = arguments[0]
		}
		if !isDent8Program(program.Text()) {
			return nil
		}

		becameEmpty := pruneChildren(servers, server.IsSame)
		if becameEmpty {
			root.Remove(servers.IsSame)
		}
		return nil
	})
}

func (e jsonServerEditor) hasEntries(content string) (bool, error) {
	file, err := jsonc.Parse(content)
	return err == nil && file.Root().Get(e.serversKey, "dent8").Exists(), err
}
