package agent

import (
	"runtime"
	"slices"
	"strings"

	"dent8/hooks/agent/jsonc"
	"dent8/internal/agenthost"
)

// A hooksEditor is the configEditor of a host's hooks file. That file maps each event to an array of entries, and an
// entry is either a handler with a command or a group of such handlers.
type hooksEditor struct {
	host *agenthost.Host
}

// newHooksEditor returns the configEditor of the hooks file of host.
func newHooksEditor(host *agenthost.Host) configEditor {
	if host.Hooks.Plugin != "" {
		return generatedFileEditor{content: host.Hooks.Plugin}
	}
	return hooksEditor{host: host}
}

func (e hooksEditor) addEntries(content string) (string, error) {
	return editJSON(content, func(root jsonc.Node) error {
		if e.host.Hooks.RequiresVersion {
			if _, err := root.Ensure("version", "1"); err != nil {
				return err
			}
		}
		entriesByEvent, err := root.Ensure("hooks", "{}")
		if err != nil {
			return err
		}

		for _, event := range e.host.Hooks.Events {
			if len(findEventHandlers(root, event)) > 0 {
				continue
			}
			entries, err := entriesByEvent.Ensure(event.Name, "[]")
			if err != nil {
				return err
			}
			if err := entries.Add("", e.host.FormatHookEntry(event, runtime.GOOS)); err != nil {
				return err
			}
		}
		return nil
	})
}

// removeEntries also removes each group, event and "hooks" object that becomes empty.
func (e hooksEditor) removeEntries(content string) (string, error) {
	pruneEntry := func(entry jsonc.Node) bool {
		return e.isOwnHandler(entry) || pruneChildren(entry.Get("hooks"), e.isOwnHandler)
	}
	pruneEvent := func(entries jsonc.Node) bool { return pruneChildren(entries, pruneEntry) }

	return editJSON(content, func(root jsonc.Node) error {
		becameEmpty := pruneChildren(root.Get("hooks"), pruneEvent)
		if !becameEmpty {
			return nil
		}

		root.Remove(root.Get("hooks").IsSame)
		if e.host.Hooks.RequiresVersion && len(root.Children()) == 1 {
			root.Remove(root.Get("version").IsSame)
		}
		return nil
	})
}

func (e hooksEditor) hasEntries(content string) (bool, error) {
	file, err := jsonc.Parse(content)
	if err != nil {
		return false, err
	}

	hasHandler := func(event agenthost.Event) bool { return len(findEventHandlers(file.Root(), event)) > 0 }
	return slices.ContainsFunc(e.host.Hooks.Events, hasHandler), nil
}

// isOwnHandler reports whether the command of handler does nothing other than call one of dent8's hooks.
func (e hooksEditor) isOwnHandler(handler jsonc.Node) bool {
	command := getHandlerCommand(handler)
	isSimpleCommand := !strings.ContainsAny(command, ";&|\n")

	return slices.ContainsFunc(e.host.Hooks.Events, func(event agenthost.Event) bool {
		posix, windows := e.host.FormatCommands(event.Subcommand)
		isDirectCall := isSimpleCommand && strings.HasPrefix(command, "dent8 hook "+event.Subcommand)
		return command == posix || command == windows || isDirectCall
	})
}

// An eventHandler is a handler that calls dent8, and the entry that is or contains it.
type eventHandler struct {
	entry   jsonc.Node
	handler jsonc.Node
}

// findEventHandlers returns the handlers of event that run its subcommand, whether dent8 or the user wrote them.
func findEventHandlers(root jsonc.Node, event agenthost.Event) []eventHandler {
	var matches []eventHandler
	for _, entry := range root.Get("hooks", event.Name).Children() {
		handlers := []jsonc.Node{entry}
		if group := entry.Get("hooks"); group.Exists() {
			handlers = group.Children()
		}

		for _, handler := range handlers {
			if strings.Contains(getHandlerCommand(handler), "dent8 hook "+event.Subcommand) {
				matches = append(matches, eventHandler{entry: entry, handler: handler})
			}
		}
	}
	return matches
}

func getHandlerCommand(handler jsonc.Node) string {
	return handler.Get("command").Text() + handler.Get("bash").Text()
}
