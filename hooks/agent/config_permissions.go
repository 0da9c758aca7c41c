package agent

import (
	"slices"

	"dent8/hooks/agent/jsonc"
	"dent8/internal/agenthost"
)

// newPermissionsEditor returns the configEditor of permissions.File.
func newPermissionsEditor(permissions agenthost.Permissions) configEditor {
	if permissions.Content != "" {
		return generatedFileEditor{content: permissions.Content}
	}
	return rulesEditor{rules: permissions.Rules}
}

// A rulesEditor manages permission rules in a JSON file. It keeps a member to which the user gave another value.
//
// Hosts write empty arrays such as "deny": [], which uninstallation must restore. Such an array remains on one line,
// whereas one that dent8 creates has a line for each element. Only the latter is removed when it becomes empty.
type rulesEditor struct {
	rules []agenthost.Rule
}

func (e rulesEditor) addEntries(content string) (string, error) {
	return editJSON(content, func(root jsonc.Node) error {
		for _, rule := range e.rules {
			if err := addRule(root, rule); err != nil {
				return err
			}
		}
		return nil
	})
}

func addRule(root jsonc.Node, rule agenthost.Rule) error {
	if hasRule(root, rule) {
		return nil
	}

	parent := root
	lastIndex := len(rule.Path) - 1
	for _, name := range rule.Path[:lastIndex] {
		var err error
		parent, err = parent.Ensure(name, "{}")
		if err != nil {
			return err
		}
	}

	name := rule.Path[lastIndex]
	exists := parent.Get(name).Exists()
	switch {
	case exists && !rule.IsElement:
		return nil
	case !rule.IsElement:
		return parent.Add(name, rule.Value)
	}

	array, err := parent.Ensure(name, "[]")
	if err != nil {
		return err
	}
	if exists {
		return array.Append(rule.Value)
	}
	return array.Add("", rule.Value)
}

func (e rulesEditor) removeEntries(content string) (string, error) {
	return editJSON(content, func(root jsonc.Node) error {
		for _, rule := range slices.Backward(e.rules) {
			removeRule(root, rule.Path, rule)
		}
		return nil
	})
}

// removeRule removes rule, which is at path below node, and reports whether node itself should be removed.
func removeRule(node jsonc.Node, path []string, rule agenthost.Rule) bool {
	isRuleValue := func(value jsonc.Node) bool { return value.JSON() == rule.Value }

	switch {
	case len(path) > 0:
		child := node.Get(path[0])
		return removeRule(child, path[1:], rule) && pruneChildren(node, child.IsSame)
	case rule.IsElement:
		wasCreated := node.IsMultiline()
		return pruneChildren(node, isRuleValue) && wasCreated
	}
	return isRuleValue(node)
}

func (e rulesEditor) hasEntries(content string) (bool, error) {
	file, err := jsonc.Parse(content)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(e.rules, func(rule agenthost.Rule) bool { return hasRule(file.Root(), rule) }), nil
}

func hasRule(root jsonc.Node, rule agenthost.Rule) bool {
	values := []jsonc.Node{root.Get(rule.Path...)}
	if rule.IsElement {
		values = values[0].Children()
	}
	return slices.ContainsFunc(values, func(value jsonc.Node) bool { return value.JSON() == rule.Value })
}
