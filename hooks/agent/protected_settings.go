package agent

import (
	"fmt"
	"path"
	"strings"

	"dent8/hooks/agent/guard"
	"dent8/hooks/agent/jsonc"
	"dent8/internal/agenthost"
	"dent8/internal/environ"
)

// listProtectedSettings returns the project's and the user's settings files on which dent8's hooks depend, for the
// guard.
func listProtectedSettings(env environ.Env) []guard.ProtectedFile {
	var files []guard.ProtectedFile
	for _, host := range agenthost.Supported() {
		files = append(files, listProtectedFiles(host, host.Project, settingsRoot{})...)
		if user := newUserInstaller(host, env); user.root.directory != "" {
			files = append(files, listProtectedFiles(host, user.settings, user.root)...)
		}
	}
	return files
}

func listProtectedFiles(host *agenthost.Host, settings agenthost.Settings, root settingsRoot) []guard.ProtectedFile {
	hooksFile := guard.ProtectedFile{Path: root.formatPath(settings.HooksFile), ListValues: listHookFingerprints}
	if host.Hooks.Plugin != "" {
		hooksFile.ListValues = listWholeContent
	}

	files := []guard.ProtectedFile{hooksFile}
	for _, setting := range settings.DisableSettings {
		listEnabledState := func(content string) []string {
			if isSet(setting, content) {
				return nil
			}
			return []string{"enabled"}
		}
		files = append(files, guard.ProtectedFile{Path: root.formatPath(setting.File), ListValues: listEnabledState})
	}
	return files
}

// listWholeContent protects a file from every change, if it exists.
func listWholeContent(content string) []string {
	if content == "" {
		return nil
	}
	return []string{content}
}

// listHookFingerprints returns one string for each dent8 hook in content, with every field that determines whether the
// hook runs.
func listHookFingerprints(content string) []string {
	file, err := jsonc.Parse(content)
	if err != nil {
		return nil
	}

	var fingerprints []string
	for _, host := range agenthost.Supported() {
		for _, event := range host.Hooks.Events {
			for _, match := range findEventHandlers(file.Root(), event) {
				fields := []string{
					event.Name,
					match.entry.Get("matcher").Text(),
					getHandlerCommand(match.handler),
					match.handler.Get("if").JSON(),
					match.handler.Get("async").JSON(),
				}
				fingerprints = append(fingerprints, strings.Join(fields, " "))
			}
		}
	}
	return fingerprints
}

// isSet reports whether content, the content of setting.File, has the value that disables hooks.
func isSet(setting agenthost.DisableSetting, content string) bool {
	keys := strings.Split(setting.Key, ".")
	if path.Ext(setting.File) != ".toml" {
		file, err := jsonc.Parse(content)
		return err == nil && file.Root().Get(keys...).JSON() == setting.Value
	}

	var value any
	value, _ = parseTOML(content) // an invalid file sets nothing
	for _, key := range keys {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return fmt.Sprint(value) == setting.Value
}
