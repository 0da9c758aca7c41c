package agent

import (
	"context"
	"path"
	"slices"
	"strings"

	"dent8/hooks"
	"dent8/internal/agenthost"
	"dent8/internal/environ"
	"dent8/internal/errcode"
)

// The components of a host's integration, as [hooks.Entry] reports them.
const (
	componentHooks       = "hooks"
	componentMCP         = "mcp"
	componentPermissions = "permissions"
)

// An installer is the [hooks.Installer] of one host's hooks, MCP entry and permission rules in one scope.
type installer struct {
	host *agenthost.Host
	// settings locates the host's files, relative to root.
	settings agenthost.Settings
	root     settingsRoot
	env      environ.Env
}

// A configLocation is a component, the file that contains it, and the editor for that file's format.
type configLocation struct {
	component string
	file      string
	editor    configEditor
}

// NewInstallers returns one installer for each distinct host in hostNames, for the work tree at workTree.
func NewInstallers(workTree string, env environ.Env, hostNames []string) ([]hooks.Installer, error) {
	return mapDistinctHosts(hostNames, func(host *agenthost.Host) installer {
		return installer{host: host, settings: host.Project, root: settingsRoot{directory: workTree}, env: env}
	})
}

// NewUserInstallers returns one installer for each distinct host in hostNames, for all projects of the user of env.
func NewUserInstallers(env environ.Env, hostNames []string) ([]hooks.Installer, error) {
	return mapDistinctHosts(hostNames, func(host *agenthost.Host) installer { return newUserInstaller(host, env) })
}

func newUserInstaller(host *agenthost.Host, env environ.Env) installer {
	root := settingsRoot{directory: host.UserDirectory.Resolve(env.Home(), env.Get), isUser: true}
	return installer{host: host, settings: host.User, root: root, env: env}
}

func mapDistinctHosts(hostNames []string, newInstaller func(*agenthost.Host) installer) ([]hooks.Installer, error) {
	var installers []hooks.Installer
	isSelected := map[string]bool{}

	for _, name := range hostNames {
		host, err := agenthost.Lookup(name)
		if err != nil {
			return nil, err
		}
		if !isSelected[host.Name] {
			isSelected[host.Name] = true
			installers = append(installers, newInstaller(host))
		}
	}
	return installers, nil
}

// Install adds the missing entries, and updates those of an earlier version.
func (i installer) Install(context.Context) ([]hooks.Entry, error) {
	switch {
	case i.root.directory == "" && i.root.isUser:
		return nil, errcode.Errorf(errcode.InvalidArgument,
			"cannot install the user settings of %s: HOME is not set", i.host.Name)
	case i.root.directory == "":
		return nil, errcode.Errorf(errcode.InvalidArgument,
			"cannot install the settings of %s: a bare repository has no work tree", i.host.Name).
			WithHint("run this in a checkout")
	}

	entries, err := i.editLocations(i.listLocations(), configEditor.addEntries)
	for index, entry := range entries {
		if entry.Component == componentHooks && entry.Changed && entry.Note == "" {
			entries[index].Note = i.formatInstallNote()
		}
	}
	return entries, err
}

// formatInstallNote describes what the user must do before the host runs newly installed hooks.
func (i installer) formatInstallNote() string {
	userInstaller := newUserInstaller(i.host, i.env)
	if !i.host.IgnoresParentSettings || userInstaller.hasHooks() {
		return i.settings.ApprovalNote
	}
	return i.settings.ApprovalNote + "; it ignores these hooks when started in a subdirectory, unless you also run `" +
		userInstaller.formatInstallCommand() + "`"
}

func (i installer) formatInstallCommand() string {
	if i.root.isUser {
		return "dent8 hooks install --user --agent " + i.host.Name
	}
	return "dent8 hooks install --agent " + i.host.Name
}

// Uninstall removes dent8's entries, except for an MCP entry that another installed host also reads.
func (i installer) Uninstall(context.Context) ([]hooks.Entry, error) {
	sharingHost := i.findHostSharingMCPFile()
	isShared := func(component string) bool { return component == componentMCP && sharingHost != "" }

	locations := slices.DeleteFunc(i.listLocations(), func(location configLocation) bool {
		content, _ := i.root.readFile(location.file) // the status reports an unreadable file
		return !strings.Contains(content, "dent8") || isShared(location.component)
	})
	slices.Reverse(locations) // each editor receives the content that it produced
	entries, err := i.editLocations(locations, configEditor.removeEntries)

	for index := range entries {
		entry := &entries[index]
		if entry.State == hooks.Missing || entry.State == hooks.Manual {
			continue
		}

		if isShared(entry.Component) {
			entry.Note = "kept, since " + sharingHost + " reads the same entry"
		} else {
			entry.State = hooks.Manual
			entry.Note = "an entry that dent8 did not write remains in " + entry.File + "; remove it manually"
		}
	}
	return entries, err
}

// Status reads only the files of the installer's scope. It cannot detect what the user has approved.
func (i installer) Status(context.Context) ([]hooks.Entry, error) { return i.listStatusEntries(), nil }

func (i installer) listLocations() []configLocation {
	if i.root.directory == "" {
		return nil
	}

	permissions := i.settings.Permissions
	locations := []configLocation{
		{component: componentHooks, file: i.settings.HooksFile, editor: newHooksEditor(i.host)},
		{component: componentMCP, file: i.settings.MCPFile, editor: newServerEditor(i.settings.MCPFile, i.host)},
		{component: componentPermissions, file: permissions.File, editor: newPermissionsEditor(permissions)},
	}
	for index, location := range locations {
		if i.host.SchemaURL != "" && path.Ext(location.file) == ".json" {
			locations[index].editor = schemaEditor{configEditor: location.editor, url: i.host.SchemaURL}
		}
	}
	return slices.DeleteFunc(locations, func(location configLocation) bool { return location.file == "" })
}

// editLocations applies edit to each of locations, and returns the resulting status. It writes nothing unless every
// edit succeeds.
func (i installer) editLocations(
	locations []configLocation, edit func(editor configEditor, content string) (string, error),
) ([]hooks.Entry, error) {
	contentByFile := map[string]string{}
	changedComponents := map[string]bool{}

	for _, location := range locations {
		before, err := i.root.readFile(location.file)
		if err != nil {
			return nil, i.newEditError(location.file, err)
		}
		if pending, ok := contentByFile[location.file]; ok { // two components may share a file
			before = pending
		}

		after, err := edit(location.editor, before)
		if err != nil {
			return nil, i.newEditError(location.file, err)
		}
		if after != before {
			contentByFile[location.file] = after
			changedComponents[location.component] = true
		}
	}

	for file, content := range contentByFile {
		if err := i.root.writeFile(file, content); err != nil {
			return nil, err
		}
	}

	entries := i.listStatusEntries()
	for index, entry := range entries {
		entries[index].Changed = changedComponents[entry.Component]
	}
	return entries, nil
}

func (i installer) newEditError(file string, cause error) error {
	return errcode.Errorf(errcode.InvalidArgument,
		"cannot edit %s without losing its content: %w", i.root.formatPath(file), cause).
		WithHint("repair the file and run this again; nothing was changed for %s", i.host.Name)
}

// findHostSharingMCPFile returns the name of another host that has dent8 hooks and reads the same MCP file, or "".
func (i installer) findHostSharingMCPFile() string {
	for _, host := range agenthost.Supported() {
		other := installer{host: host, settings: host.Project, root: i.root}
		if host.Name != i.host.Name && host.Project.MCPFile == i.settings.MCPFile && other.hasHooks() {
			return host.Name
		}
	}
	return ""
}
