// Package hooks defines how dent8 is integrated into other programs: git, a forge's CI and coding agents. Each of the
// subpackages githook, ci and agent provides one kind of [Installer].
//
// An installer modifies only its own entries in a user's files. Installation is idempotent, and uninstallation restores
// the previous content.
package hooks

import "context"

// A State is the installation state of an [Entry].
type State string

// The installation states.
const (
	Installed State = "installed" // present, and will run
	Missing   State = "missing"   // absent
	Inactive  State = "inactive"  // present, but will not run
	Outdated  State = "outdated"  // present, but installing again would add to it or update it
	Manual    State = "manual"    // dent8 cannot edit the file; the note specifies what to add
)

// An Entry is the status of one component of an integration.
type Entry struct {
	// Target is git, github, or the name of an agent host.
	Target string `json:"target"`
	// Component is the component, such as pre-commit, hooks, mcp or permissions.
	Component string `json:"what"`
	// File is relative to the work tree if it is inside the work tree.
	File  string `json:"file"`
	State State  `json:"state"`
	// IsUser is true for the settings that apply to all of the user's projects.
	IsUser bool `json:"user,omitzero"`
	// Changed is true if the call added, updated or removed the component.
	Changed bool `json:"changed"`
	// Note specifies what the user must still do, or why the component will not run.
	Note string `json:"note,omitempty"`
}

// An Installer manages dent8's integration into one other program. Each method returns the status after the call.
type Installer interface {
	Install(ctx context.Context) ([]Entry, error)
	Uninstall(ctx context.Context) ([]Entry, error)
	Status(ctx context.Context) ([]Entry, error)
}
