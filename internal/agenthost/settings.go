package agenthost

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The subcommands of `dent8 hook`.
const (
	Start  = "start"  // returns the pack
	Prompt = "prompt" // returns the facts for the user's prompt
	Tool   = "tool"   // returns the facts for the files of a finished tool call
	Flush  = "flush"  // submits the queued proposals
	Guard  = "guard"  // checks a tool call before it runs
)

// stdioServer is the MCP entry of a host that starts servers in the project directory.
const stdioServer = `{"command":"dent8","args":["mcp","serve"]}`

// Settings locates a host's configuration in one scope. Paths are relative to the scope's root, with forward slashes.
type Settings struct {
	HooksFile string
	// MCPFile is "" if the scope has no MCP entry.
	MCPFile     string
	Permissions Permissions
	// DisableSettings prevent the hooks from running.
	DisableSettings []DisableSetting
	// ApprovalNote describes what the user must do before the host runs the hooks.
	ApprovalNote string
}

// Permissions are the host's native rules that allow proposals and deny access to private keys. They only add to the
// user's rules. The zero value means that the host has none in the scope.
type Permissions struct {
	File string
	// Rules are added to a JSON File.
	Rules []Rule
	// Content, if set, is the whole of a File that dent8 generates.
	Content string
}

// An Approval lets the guard approve dent8's MCP tools for a host that has no settings for that.
type Approval struct {
	// Tools are the host's exact names for the tools that would prompt.
	Tools []string
	// Response skips the host's prompt.
	Response string
}

// FormatResponse returns the guard's response to a permitted call of tool, which is "" for any tool but dent8's.
func (a Approval) FormatResponse(tool string) string {
	if !slices.Contains(a.Tools, tool) {
		return ""
	}
	return a.Response + "\n"
}

// A Rule is a JSON Value at a Path of member names.
type Rule struct {
	Path  []string
	Value string
	// IsElement is true if Path is an array that must contain Value.
	IsElement bool
}

// newElementRules returns the rules that add each of values to the array at the dotted path.
func newElementRules(path string, values ...string) []Rule {
	rules := make([]Rule, len(values))
	for index, value := range values {
		rules[index] = Rule{Path: strings.Split(path, "."), Value: quoteJSON(value), IsElement: true}
	}
	return rules
}

// A UserDirectory locates the user's settings of a host.
type UserDirectory struct {
	// Default is relative to the home directory.
	Default string
	// Variable, if it contains an absolute path, selects Subdirectory of that path instead.
	Variable     string
	Subdirectory string
}

// Resolve returns the path of the directory, or "" if neither the variable nor homeDirectory is set.
func (d UserDirectory) Resolve(homeDirectory string, getenv func(name string) string) string {
	if d.Variable != "" && filepath.IsAbs(getenv(d.Variable)) {
		return filepath.Join(getenv(d.Variable), d.Subdirectory)
	}
	if homeDirectory == "" {
		return ""
	}
	return filepath.Join(homeDirectory, d.Default)
}

// A DisableSetting disables all hooks while the dotted Key has the given Value in the JSON or TOML File.
type DisableSetting struct {
	File  string
	Key   string
	Value string
}

// A HookFormat describes dent8's entries in [Settings.HooksFile].
type HookFormat struct {
	// Plugin, if set, is the whole file, and the other fields are unused.
	Plugin string
	Events []Event
	// EntryTemplate is the JSON element of an event's array. $POSIX and $WINDOWS are replaced with the command as a
	// JSON string, and $SECONDS or $MILLISECONDS with the timeout.
	EntryTemplate string
	// RequiresVersion is true if the file must contain "version": 1.
	RequiresVersion bool
	// UsesPowerShell is true if the host passes the $POSIX command to PowerShell on Windows.
	UsesPowerShell bool
}

// An Event binds one of the host's hook events to a subcommand of `dent8 hook`.
type Event struct {
	Name       string
	Subcommand string
	Timeout    time.Duration
}

// FormatCommands returns the command lines that run subcommand in a POSIX shell and on Windows. Both exit with status
// 0 even if dent8 fails, and print nothing if it is not installed, because some hosts treat any failure as a denial.
func (h *Host) FormatCommands(subcommand string) (posix, windows string) {
	call := "dent8 hook " + subcommand + " --agent " + h.Name
	posix = "command -v dent8 >/dev/null && " + call + " || true"
	windows = `cmd /d /c "where /q dent8 && ` + call + ` & exit 0"`
	return posix, windows
}

// FormatHookEntry returns the JSON element that registers event on the operating system goos.
func (h *Host) FormatHookEntry(event Event, goos string) string {
	posix, windows := h.FormatCommands(event.Subcommand)
	if h.Hooks.UsesPowerShell && goos == "windows" {
		posix = windows
	}

	return strings.NewReplacer(
		"$POSIX", quoteJSON(posix),
		"$WINDOWS", quoteJSON(windows),
		"$SECONDS", strconv.Itoa(int(event.Timeout.Seconds())),
		"$MILLISECONDS", strconv.FormatInt(event.Timeout.Milliseconds(), 10),
	).Replace(h.Hooks.EntryTemplate)
}
