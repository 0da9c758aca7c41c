// Package agenthost describes the programs that run coding agents: their settings files, hook events, hook protocol,
// environment variables and instruction files.
//
// Each supported host is one [Host] value in a file of its own. The other files evaluate those values and name no
// host, so a new host or event is an addition of data. The package performs no I/O. Callers must not modify the values.
package agenthost

import (
	"slices"
	"strings"

	"dent8/internal/errcode"
)

// A Host is a program that runs a coding agent, as its vendor documents it.
type Host struct {
	// Name is the value of --agent that selects the host.
	Name         string
	Environment  Environment
	Instructions Instructions
	Protocol     Protocol
	// Signatures identify the host from a hook payload.
	Signatures []Signature
	// HasExclusiveSettings is true if no other host reads this host's hooks file, so --agent identifies the caller.
	HasExclusiveSettings bool
	Hooks                HookFormat
	// MCPServer is dent8's entry in [Settings.MCPFile]: a JSON object, or the lines of a TOML table.
	MCPServer string
	// MCPServersKey is the member of a JSON [Settings.MCPFile] that contains the servers, if it is not "mcpServers".
	MCPServersKey string
	Approval      Approval
	// SchemaURL is the "$schema" that the host inserts into a JSON settings file that has none.
	SchemaURL string
	// Project locates the settings of a work tree, relative to its root.
	Project Settings
	// User locates the settings for all of a user's projects, relative to UserDirectory. It has no MCPFile, because
	// the tool schemas would be sent in projects that do not use dent8.
	User          Settings
	UserDirectory UserDirectory
	// IgnoresParentSettings is true if the host loads project settings only from the directory in which it starts.
	IgnoresParentSettings bool
}

// supportedHosts are the hosts for which dent8 installs and serves hooks.
var supportedHosts = []*Host{&claudeCode, &codex, &cursor, &gemini, &copilot, &openCode}

// knownHosts also includes the hosts of which only variables or instruction files are known.
func knownHosts() []*Host { return slices.Concat(supportedHosts, otherHosts) }

// Supported returns the hosts for which dent8 installs and serves hooks.
func Supported() []*Host { return supportedHosts }

// Names returns the names of the [Supported] hosts.
func Names() []string {
	names := make([]string, len(supportedHosts))
	for index, host := range supportedHosts {
		names[index] = host.Name
	}
	return names
}

// FormatNames returns [Names] as a list for help text, in the form "a, b or c".
func FormatNames() string {
	names := Names()
	lastIndex := len(names) - 1
	return strings.Join(names[:lastIndex], ", ") + " or " + names[lastIndex]
}

// Lookup returns the supported host with the given name, ignoring letter case. For any other name it returns an
// [errcode.InvalidArgument] error.
func Lookup(name string) (*Host, error) {
	for _, host := range supportedHosts {
		if strings.EqualFold(host.Name, name) {
			return host, nil
		}
	}
	return nil, errcode.Errorf(errcode.InvalidArgument, "unknown agent %q", name).
		WithHint("give one of: %s", strings.Join(Names(), ", "))
}

// collectValues concatenates the values that selectValues returns for each known host, in order.
func collectValues[T any](selectValues func(*Host) []T) []T {
	var values []T
	for _, host := range knownHosts() {
		values = append(values, selectValues(host)...)
	}
	return values
}
