// Package guard checks a coding agent's tool call before it runs.
//
// It denies a call that visibly accesses a person's key, or that directly modifies what only dent8 should write: the
// ref, the clone's state, the pin, a managed block or dent8's own hooks. Text that only mentions those is allowed.
//
// The guard prevents mistakes and is not a security boundary. It analyzes the call statically, so it does not detect
// access through a script file or a computed name. It opens no log and no key.
package guard

import (
	"dent8/gitstore"
	"dent8/internal/environ"
)

// A Guard checks the tool calls for one repository.
type Guard struct {
	Repo *gitstore.Repo
	Env  environ.Env
	// Settings are the host settings files on which dent8's hooks depend.
	Settings []ProtectedFile
}

// A ProtectedFile is a file with values that an edit must preserve.
type ProtectedFile struct {
	// Path is absolute, or relative to the root of a work tree with forward slashes.
	Path string
	// ListValues returns the protected values in content. A missing file has the content "".
	ListValues func(content string) []string
}

// A DenialReason explains why a call must not run, and what to do instead. It never quotes the call.
type DenialReason string

// Allowed is the DenialReason of a call that may run.
const Allowed DenialReason = ""

const agentWriteHint = " Plain `dent8 assert`, or a line in .dent8/proposals.jsonl, records a fact as an agent; " +
	"`dent8 contradict` disputes a person's fact."

const (
	deniedKeyAccess DenialReason = "dent8: this call accesses a person's or an issuer's signing key, " +
		"which agents do not use." + agentWriteHint
	deniedIdentityFlag DenialReason = "dent8: --as signs with a person's identity, which agents do not use." +
		agentWriteHint
	deniedPseudoTerminal DenialReason = "dent8: at a terminal dent8 signs as the person, " +
		"so agents run it without one." + agentWriteHint
	deniedHiddenAgent DenialReason = "dent8: this runs dent8 without the environment variables that identify " +
		"an agent. Run it with the environment unchanged." + agentWriteHint
	deniedRefUpdate DenialReason = "dent8: only dent8 moves its ref. " +
		"`dent8 sync` shares facts, and `dent8 retract` withdraws one."
	deniedStateChange DenialReason = "dent8: only dent8 changes its ref and its state in the git directory. " +
		"`dent8 doctor` reports what is wrong and how to repair it."
	deniedLogReplacement DenialReason = "dent8: replacing the fact log is a person's decision. " +
		"Tell the user why it seems needed."
	deniedPinChange DenialReason = "dent8: log and checkpoint in .dent8/config.toml are the root of trust, " +
		"and budget limits which facts agents get, so agents change none of them. " +
		"Edit the other keys in place and keep the file valid, or ask the user."
	deniedBlockChange DenialReason = "dent8: the managed block is generated. Edit only the text around it; " +
		"to change its content, record the fact and run `dent8 export --target FILE`." + agentWriteHint
	deniedHookRemoval DenialReason = "dent8: this would remove or switch off dent8's hooks, " +
		"which is a person's decision. Edit the other settings in place, or ask the user."
)

// Check returns the reason to deny a call of tool in directory, or [Allowed]. input is the tool's arguments as decoded
// JSON, in the format of any host.
func (g *Guard) Check(directory, tool string, input any) DenialReason {
	return newInspector(g, directory).checkTool(tool, input)
}

// checkEach calls check on items in order, and returns the first denial.
func checkEach[T any](items []T, check func(T) DenialReason) DenialReason {
	for _, item := range items {
		if reason := check(item); reason != Allowed {
			return reason
		}
	}
	return Allowed
}
