package review

import (
	"io"
	"slices"
	"strings"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall/pack"
)

// The actions that exist only in an interactive session.
const (
	actionSkip      = "skip"
	actionSeenAll   = "seen-all"
	actionSeenGroup = "seen-group"
	actionQuit      = "quit"
)

const helpKey = '?'

// A menuEntry is an action with the single-character key that selects it.
type menuEntry struct {
	action Action
	key    string
	label  string
	help   string
}

// promptForAction reads the action for item and any input that it needs. isSelected is false if the person requested
// help or canceled. It returns [io.EOF] if the person quits.
func (s *interactiveSession) promptForAction(
	item *Item, remaining []*Item,
) (action Action, isSelected bool, err error) {
	menu := buildMenu(item, remaining)
	var keys, prompt string
	for _, entry := range menu {
		keys += entry.key
		prompt += entry.label + " "
	}

	if err := s.out.Flush(); err != nil {
		return Action{}, false, err
	}
	pressedKey, err := s.prompter.ReadKey(prompt+"[?]", keys+string(helpKey))
	if err != nil {
		return Action{}, false, err
	}
	if pressedKey == helpKey {
		for _, entry := range menu {
			s.out.Line(terminal.Dim.Apply("  " + entry.key + "  " + entry.help))
		}
		return Action{}, false, nil
	}

	action = menu[strings.IndexByte(keys, pressedKey)].action
	switch action.Name {
	case actionQuit:
		return Action{}, false, io.EOF
	case actionApprove:
		const question = "Did the holder give you this exact fingerprint, over a channel that you trust?"
		return action, s.prompter.Confirm(question), nil
	case ActionEdit:
		action.argument, err = s.prompter.EditLine("new value:", item.getValue().String())
		return action, action.argument != "", err
	default:
		return action, true, nil
	}
}

// buildMenu returns the entries for item. remaining are the unresolved items, starting with item.
func buildMenu(item *Item, remaining []*Item) []menuEntry {
	actions := slices.Clone(item.Actions)
	if item.isOnlyNew() && len(selectGroup(remaining)) > 1 {
		actions = append(actions, Action{Name: actionSeenGroup})
	}
	if item.isOnlyNew() && len(filterNewItems(remaining)) > 1 {
		actions = append(actions, Action{Name: actionSeenAll})
	}
	actions = append(actions, Action{Name: actionSkip}, Action{Name: actionQuit})

	var menu []menuEntry
	for _, action := range actions {
		entry := newMenuEntry(item, action)
		if len(entry.key) == 1 { // a number above 9 cannot be selected with one keystroke
			menu = append(menu, entry)
		}
	}
	return menu
}

func newMenuEntry(item *Item, action Action) menuEntry {
	entry := menuEntry{action: action, help: describeAction(item, action)}
	isNumbered := action.Name != ActionEdit && action.argument != ""

	switch {
	case isNumbered:
		entry.key = action.argument
		entry.label = "[" + entry.key + "]" + action.Name
	case action.Name == ActionSeen:
		entry.key = "m"
		entry.label = "[m]ark seen"
	case action.Name == actionSeenGroup:
		entry.key = "g"
		entry.label = "mark [g]roup"
	case action.Name == actionSeenAll:
		entry.key = "M"
		entry.label = "[M]ark all"
	default:
		entry.key = action.Name[:1]
		entry.label = "[" + entry.key + "]" + action.Name[1:]
	}
	return entry
}

// describeAction returns the help text of action.
func describeAction(item *Item, action Action) string {
	switch action.Name {
	case ActionAccept:
		if action.argument != "" {
			return "sign the proposal as your own, applied to fact " + action.argument
		}
		return "sign the proposal as your own, whatever authority it claims"
	case ActionDrop:
		return "delete the proposal from the inbox, and write nothing"
	case actionApprove:
		return "grant the key, signed with the issuer key"
	case ActionKeep:
		return "keep side " + action.argument + ", and close the others"
	case ActionPromote:
		return "reassert the fact at your authority, so that no agent can replace it"
	case ActionConfirm:
		if item.hasReason(pack.Tainted) {
			return "the fact is still true: reassert it at your authority, on its current basis"
		}
		return "the fact is still true: cite the current content of its lines"
	case ActionRetract:
		return "withdraw the fact, so that no lower authority can reassert it"
	case ActionEdit:
		return "write another value, at your authority; Ctrl-C cancels"
	case ActionSeen:
		return "leave the item unchanged, and do not show it again; a new fact is then new to nobody"
	case actionSeenGroup:
		return "mark this note and the similar ones as seen"
	case actionSeenAll:
		return "mark all the remaining new facts as seen"
	case actionSkip:
		return "leave the item for the next review"
	default:
		return "stop; completed actions are already saved"
	}
}
