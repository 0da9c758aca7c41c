package doctor

import (
	"context"
	"fmt"
	"strings"

	"dent8/hooks"
)

// checkHooks adds the checks "hooks" and "mcp".
func (r *diagnosticRun) checkHooks(ctx context.Context, listHooks HookLister) {
	entries, err := listHooks(ctx, r.fw)
	if err != nil {
		r.addError("hooks", err, "see `dent8 hooks status`")
		return
	}

	var hookEntries, mcpEntries []hooks.Entry
	for _, entry := range entries {
		if entry.Component == "mcp" {
			mcpEntries = append(mcpEntries, entry)
		} else {
			hookEntries = append(hookEntries, entry)
		}
	}

	const installFix = "run `dent8 hooks install --agent HOST`"
	r.checkEntries("hooks", hookEntries, installFix+", or --git")
	r.checkEntries("mcp", mcpEntries, installFix)
}

// checkEntries adds checks with the given name for entries. installFix is the fix if all of them are missing.
func (r *diagnosticRun) checkEntries(name string, entries []hooks.Entry, installFix string) {
	var installedLabels []string
	hasOtherCheck := false

	for _, entry := range entries {
		label := entry.Target
		if entry.Component != name {
			label += " " + entry.Component
		}
		if entry.IsUser {
			label += " (user)"
		}

		switch entry.State {
		case hooks.Installed:
			installedLabels = append(installedLabels, label)
		case hooks.Inactive:
			message := fmt.Sprintf("%s is in %s, but will not run: %s", label, entry.File, entry.Note)
			fix := "fix that, or remove it with `dent8 hooks uninstall " + formatTargetFlags(entry) + "`"
			r.addCheck(name, Problem, message, fix)
			hasOtherCheck = true
		case hooks.Outdated:
			fix := "run `dent8 hooks install " + formatTargetFlags(entry) + "`"
			r.addCheck(name, Warning, label+" in "+entry.File+" is outdated", fix)
			hasOtherCheck = true
		case hooks.Manual:
			r.addCheck(name, Note, label+" is not configured in "+entry.File, entry.Note)
			hasOtherCheck = true
		}
	}

	switch {
	case len(installedLabels) > 0:
		r.addCheck(name, OK, strings.Join(installedLabels, ", "), "")
	case !hasOtherCheck:
		r.addCheck(name, Note, "none installed", installFix)
	}
}

// formatTargetFlags returns the flags of `dent8 hooks` that select entry.
func formatTargetFlags(entry hooks.Entry) string {
	switch {
	case entry.Target == "git" || entry.Target == "github":
		return "--" + entry.Target
	case entry.IsUser:
		return "--user --agent " + entry.Target
	}
	return "--agent " + entry.Target
}
