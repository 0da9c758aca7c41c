package agent

import (
	"dent8/hooks"
	"dent8/internal/fsutil"
)

func (i installer) listStatusEntries() []hooks.Entry {
	var entries []hooks.Entry
	for _, location := range i.listLocations() {
		state, note := i.classifyLocation(location)
		entries = append(entries, hooks.Entry{
			Target:    i.host.Name,
			Component: location.component,
			File:      i.root.formatPath(location.file),
			State:     state,
			IsUser:    i.root.isUser,
			Note:      note,
		})
	}
	return entries
}

// classifyLocation returns the state of a component, and the note for the user.
func (i installer) classifyLocation(location configLocation) (state hooks.State, note string) {
	isPresent, isCurrent, err := i.inspectLocation(location)
	switch {
	case err != nil:
		return hooks.Manual, "cannot read " + i.root.formatPath(location.file) + ": " + err.Error()
	case !isPresent:
		return hooks.Missing, ""
	case location.component != componentPermissions && !fsutil.IsOnPath(i.env.Get("PATH"), "dent8"):
		return hooks.Inactive, "dent8 is not on PATH, so the agent cannot start it"
	}

	for _, setting := range i.settings.DisableSettings {
		content, _ := i.root.readFile(setting.File) // an unreadable file sets nothing
		if location.component == componentHooks && isSet(setting, content) {
			return hooks.Inactive, setting.Key + " is " + setting.Value + " in " + i.root.formatPath(setting.File)
		}
	}

	if !isCurrent {
		return hooks.Outdated, "incomplete, or installed by another version; run `" + i.formatInstallCommand() + "`"
	}
	return hooks.Installed, ""
}

// inspectLocation reports whether location has any entry, and whether installation would leave it unchanged.
func (i installer) inspectLocation(location configLocation) (isPresent, isCurrent bool, err error) {
	content, err := i.root.readFile(location.file)
	if err != nil {
		return false, false, err
	}
	isPresent, err = location.editor.hasEntries(content)
	if err != nil || !isPresent {
		return false, false, err
	}

	installed, err := location.editor.addEntries(content)
	return true, installed == content, err
}

// hasHooks reports whether the hooks file has an entry. An unreadable or invalid file installs no hooks.
func (i installer) hasHooks() bool {
	isPresent, _, _ := i.inspectLocation(configLocation{file: i.settings.HooksFile, editor: newHooksEditor(i.host)})
	return isPresent
}
