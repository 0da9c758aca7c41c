package guard

import "strings"

// A toolInput is the arguments object of a tool call. Hosts use different names for the same argument and keep adding
// tools, so a call is classified mainly by its arguments and not by the tool's name.
type toolInput map[string]any

// lookupString returns the first of the named arguments that is a string.
func (t toolInput) lookupString(names ...string) (value string, found bool) {
	for _, name := range names {
		if value, ok := t[name].(string); ok {
			return value, true
		}
	}
	return "", false
}

// listStrings returns the strings in the named arguments, each of which may be a string or an array.
func (t toolInput) listStrings(names ...string) []string {
	var values []string
	for _, name := range names {
		elements, isArray := t[name].([]any)
		if !isArray {
			elements = []any{t[name]}
		}

		for _, element := range elements {
			if value, ok := element.(string); ok {
				values = append(values, value)
			}
		}
	}
	return values
}

// listObjects returns the objects in the array argument name.
func (t toolInput) listObjects(name string) []toolInput {
	elements, _ := t[name].([]any)

	var objects []toolInput
	for _, element := range elements {
		if object, ok := element.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// checkTool checks the command, the patch and the files in the arguments of a tool call.
func (in *inspector) checkTool(tool string, arguments any) DenialReason {
	tool = strings.ToLower(tool)
	input := toolInput{"input": arguments}
	if object, ok := arguments.(map[string]any); ok {
		input = object
	}

	if reason := in.checkToolCommand(tool, input); reason != Allowed {
		return reason
	}

	fileOperations := append([]toolInput{input}, input.listObjects("replacements")...)
	return checkEach(fileOperations, func(operation toolInput) DenialReason {
		return in.checkToolFiles(tool, operation)
	})
}

// checkToolCommand checks the patch, the argument vector or the script in input.
func (in *inspector) checkToolCommand(tool string, input toolInput) DenialReason {
	if text, _ := input.lookupString("command", "input", "patch", "patchText"); isPatch(text) {
		return in.checkPatch(text)
	}

	words := input.listStrings("command", "cmd")
	if len(words) == 0 {
		return Allowed
	}

	directory, _ := input.lookupString("workdir", "cwd", "working_directory", "dir_path", "directory")
	if directory != "" {
		in.directory = in.resolvePath(directory)
	}

	switch {
	case len(words) > 1:
		return in.checkCommand(words, "")
	case strings.Contains(tool, "powershell"):
		return in.checkScript(translatePowerShell(words[0]))
	}
	return in.checkScript(words[0])
}

// checkToolFiles checks the effect of tool on the files in input.
func (in *inspector) checkToolFiles(tool string, input toolInput) DenialReason {
	files := input.listStrings("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file",
		"dir_path", "paths", "files")
	if containsAnySubstring(tool, "glob", "read_many") {
		files = append(files, input.listStrings("pattern", "include")...)
	}

	change := input.predictChange()
	isWriteTool := containsAnySubstring(tool, "edit", "write", "create") && input["command"] != "view"

	switch {
	case containsAnySubstring(tool, "delete", "remove"):
		return checkEach(files, in.checkDeletion)
	case change != nil || isWriteTool:
		return in.checkWrites(files, change)
	}
	return checkEach(files, in.checkPathAccess)
}

// predictChange returns the change that the arguments of a write or edit tool specify, or nil.
func (t toolInput) predictChange() fileChange {
	if content, ok := t.lookupString("content", "contents", "file_text"); ok {
		return replaceContent(content)
	}

	var edits []textEdit
	for _, object := range append(t.listObjects("edits"), t) {
		if edit, ok := object.parseTextEdit(); ok {
			edits = append(edits, edit)
		}
	}
	if len(edits) == 0 {
		return nil
	}

	return func(content string) string {
		for _, edit := range edits {
			content = edit.applyTo(content)
		}
		return content
	}
}

// A textEdit is one search-and-replace operation of an edit tool.
type textEdit struct {
	oldText     string
	newText     string
	replacesAll bool
}

func (t toolInput) parseTextEdit() (edit textEdit, isEdit bool) {
	oldText, isEdit := t.lookupString("old_string", "old_str", "oldString", "oldText")
	newText, _ := t.lookupString("new_string", "new_str", "newString", "newText")
	expectedCount, _ := t["expected_replacements"].(float64)
	hasReplaceAllFlag := t["replace_all"] == true || t["replaceAll"] == true || t["allow_multiple"] == true

	edit = textEdit{
		oldText:     normalizeNewlines(oldText),
		newText:     normalizeNewlines(newText),
		replacesAll: hasReplaceAllFlag || expectedCount > 1,
	}
	return edit, isEdit
}

func (e textEdit) applyTo(content string) string {
	switch {
	case e.oldText == "" && content == "":
		return e.newText
	case e.oldText == "":
		return content
	case !strings.Contains(content, e.oldText): // some hosts then retry, ignoring indentation
		fallback := hunk{oldLines: strings.Split(e.oldText, "\n"), newLines: strings.Split(e.newText, "\n")}
		lines, _ := fallback.applyTo(strings.Split(content, "\n"), 0)
		return strings.Join(lines, "\n")
	case e.replacesAll:
		return strings.ReplaceAll(content, e.oldText, e.newText)
	}
	return strings.Replace(content, e.oldText, e.newText, 1)
}
