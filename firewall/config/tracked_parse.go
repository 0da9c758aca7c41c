package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"

	"dent8/gitstore"
	"dent8/internal/primitive"
)

// MinBudget is the smallest limit that the budget key can set: the heading of a pack and a few facts.
const MinBudget = 1000

// A ProblemKind classifies a [Problem].
type ProblemKind int

// The kinds of [Problem].
const (
	// UnknownSetting is a key or a fail_on item that this release does not define. A later release may.
	UnknownSetting ProblemKind = iota
	// InvalidValue is a value that its key does not accept.
	InvalidValue
	// InvalidSyntax is a line that is not TOML, or that redefines a key.
	InvalidSyntax
)

// A Problem is a setting of the tracked config that has no effect.
type Problem struct {
	Kind ProblemKind
	// Key is in lower case. It is "" for a line that starts with no key.
	Key string
	// Message names the cause and the consequence. It omits the path of the file.
	Message string
}

// FailsCheck reports whether `dent8 check` must fail: the file is not TOML, or fail_on cannot be applied.
func (p Problem) FailsCheck() bool {
	return p.Kind == InvalidSyntax || p.Kind == InvalidValue && p.Key == "fail_on"
}

// BudgetLimit returns the budget key's value, or defaultBudget if the key is missing or out of range.
func (c Tracked) BudgetLimit(defaultBudget int) int {
	if c.Budget == nil || !isValidBudget(*c.Budget) {
		return defaultBudget
	}
	return *c.Budget
}

func isValidBudget(budget int) bool { return budget == 0 || budget >= MinBudget }

// CheckRemote returns an error if remote or remote_ref is invalid. Callers must not use the defaults instead,
// because those may publish facts to a destination that the team did not choose.
func (c Tracked) CheckRemote() error {
	for _, problem := range c.Problems {
		if problem.Key == "remote" || problem.Key == "remote_ref" {
			return newInvalidFileError(TrackedPath, "%s", problem.Message)
		}
	}
	return nil
}

// decodeDocument decodes data into c. It returns an error only if the pin or the checkpoint is invalid or may have been
// misread. All other faults are added to c.Problems, so that they cannot stop a read.
func (c *Tracked) decodeDocument(data []byte) error {
	content := normalizeWhitespace(string(data))

	var document map[string]any
	syntaxErr := decodeTOML(TrackedPath, []byte(content), &document)
	if syntaxErr != nil {
		document = c.decodeValidLines(content)
	}

	values := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(document)) {
		key := strings.ToLower(name)
		if _, isDuplicate := values[key]; isDuplicate {
			c.addProblem(InvalidValue, key, "key %q is defined twice, in different letter case", key)
			continue
		}
		values[key] = document[name]
		c.setValue(key, document[name])
	}

	if syntaxErr != nil && c.Log == "" {
		return syntaxErr
	}
	for _, problem := range c.Problems {
		if isPinKey(problem.Key) {
			return newInvalidFileError(TrackedPath, "%s", problem.Message).
				WithHint("no fact is trusted until that key is readable; restore it from git history")
		}
	}
	return nil
}

// normalizeWhitespace replaces lone carriage returns and no-break spaces, which TOML rejects between tokens.
func normalizeWhitespace(content string) string {
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n", "\u00a0", " ").Replace(content)
}

func isPinKey(key string) bool { return key == "log" || key == "checkpoint" }

// decodeValidLines returns the top-level settings of a file that is not valid TOML, and records the other lines
// as problems. For a key that is defined twice, the first value is returned.
func (c *Tracked) decodeValidLines(content string) map[string]any {
	document := map[string]any{}
	lines := slices.Collect(strings.Lines(content))
	tableKey := ""

	for index := 0; index < len(lines); {
		lineNumber := index + 1
		key := parseLeadingKey(lines[index])
		setting, lineCount := decodeSetting(lines[index:])
		isHeader := isTableHeader(lines[index])
		index += lineCount

		if setting == nil {
			c.addProblem(InvalidSyntax, key, "line %d is not valid TOML and is ignored", lineNumber)
			continue
		}
		for name, value := range setting {
			_, isDuplicate := document[name]
			switch {
			case isHeader:
				tableKey = name
				document[name] = value
			case tableKey != "":
				c.checkNestedPin(tableKey, setting)
			case isDuplicate:
				c.addProblem(InvalidSyntax, strings.ToLower(name),
					"line %d redefines key %q and is ignored", lineNumber, name)
			default:
				document[name] = value
			}
		}
	}

	if !slices.ContainsFunc(c.Problems, Problem.FailsCheck) {
		c.addProblem(InvalidSyntax, "", "a table is not valid TOML and is ignored")
	}
	return document
}

// decodeSetting decodes the setting that starts at lines[0], and returns the number of lines that it occupies.
// The setting is nil if it is not valid TOML.
func decodeSetting(lines []string) (setting map[string]any, lineCount int) {
	const maxArrayLines = 16

	maxLines := 1
	if strings.Contains(lines[0], "[") {
		maxLines = min(maxArrayLines, len(lines))
	}
	for count := 1; count <= maxLines; count++ {
		decoded := map[string]any{}
		if _, err := toml.Decode(strings.Join(lines[:count], ""), &decoded); err == nil {
			return decoded, count
		}
	}
	return nil, 1
}

// parseLeadingKey returns the first word of line in lower case, or "" if line is a comment.
func parseLeadingKey(line string) string {
	code, _, _ := strings.Cut(line, "#")
	words := strings.FieldsFunc(code, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	if len(words) == 0 {
		return ""
	}
	return strings.ToLower(words[0])
}

func isTableHeader(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "[") }

func (c *Tracked) addProblem(kind ProblemKind, key, format string, args ...any) {
	c.Problems = append(c.Problems, Problem{Kind: kind, Key: key, Message: fmt.Sprintf(format, args...)})
}

// setValue validates value and stores it in the field for key, or records a problem.
func (c *Tracked) setValue(key string, value any) {
	text, isString := value.(string)

	switch key {
	case "log":
		c.Log = c.parseCommitID(key, value)
	case "checkpoint":
		c.Checkpoint = c.parseCommitID(key, value)
	case "remote":
		if !isString {
			c.addProblem(InvalidValue, key, "remote is not a string; fetching and pushing facts is disabled")
		}
		c.Remote = text
	case "remote_ref":
		if !isString || text != "" && !isManagedRef(text) {
			c.addProblem(InvalidValue, key,
				"remote_ref is not a ref under refs/dent8/ or refs/heads/dent8/; "+
					"fetching and pushing facts is disabled")
			return
		}
		c.RemoteRef = text
	case "subject":
		if _, err := primitive.ParseSubject(text); !isString || text != "" && err != nil {
			c.addProblem(InvalidValue, key, `subject is not a valid subject, such as "repo:app"; the default is used`)
			return
		}
		c.Subject = text
	case "budget":
		c.setBudget(value)
	case "fail_on":
		c.setFailOn(value)
	case "serve_instruction_files":
		isEnabled, isBool := value.(bool)
		if !isBool {
			c.addProblem(InvalidValue, key, "serve_instruction_files is not true or false; the default, true, is used")
		}
		c.SkipsInstructionFiles = isBool && !isEnabled
	case "scanner":
		c.addProblem(UnknownSetting, key, "unknown key %q is ignored: a scanner is never read from a tracked file", key)
		c.checkNestedPin(key, value)
	default:
		c.addProblem(UnknownSetting, key, "unknown key %q is ignored", key)
		c.checkNestedPin(key, value)
	}
}

func (c *Tracked) parseCommitID(key string, value any) gitstore.ID {
	id, isString := value.(string)
	if !isString || id != "" && !primitive.IsCommitID(id) {
		c.addProblem(InvalidValue, key, "%s is not a whole commit id in lower-case hex", key)
		return ""
	}
	return gitstore.ID(id)
}

// checkNestedPin records a problem if table contains the pin or the checkpoint. A table header inserted above
// either key would otherwise disable it.
func (c *Tracked) checkNestedPin(tableKey string, table any) {
	switch table := table.(type) {
	case []map[string]any:
		for _, element := range table {
			c.checkNestedPin(tableKey, element)
		}
	case map[string]any:
		for name, value := range table {
			key := strings.ToLower(name)
			if id, _ := value.(string); isPinKey(key) && primitive.IsCommitID(id) {
				c.addProblem(InvalidValue, key, "%s is inside table %q; move it above the table header", key, tableKey)
			}
			c.checkNestedPin(tableKey, value)
		}
	}
}

func (c *Tracked) setBudget(value any) {
	number, isInteger := value.(int64)
	if text, isString := value.(string); isString {
		parsed, err := strconv.ParseInt(text, 10, 64)
		number = parsed
		isInteger = err == nil
	}
	if !isInteger {
		c.addProblem(InvalidValue, "budget", "budget is not an integer; the default is used")
		return
	}

	c.Budget = new(int(number))
	if !isValidBudget(*c.Budget) {
		c.addProblem(InvalidValue, "budget",
			"budget = %d is below the minimum of %d (0 means no limit); the default is used", number, MinBudget)
	}
}

func (c *Tracked) setFailOn(value any) {
	items, isArray := value.([]any)
	if !isArray {
		c.addProblem(InvalidValue, "fail_on", "fail_on is not an array, such as [%q, %q]", FailOnDrift, FailOnTaint)
		return
	}

	for index, item := range items {
		name, _ := item.(string)
		if name != FailOnDrift && name != FailOnTaint {
			c.addProblem(UnknownSetting, "fail_on",
				"item %d of fail_on is neither %q nor %q and is ignored", index+1, FailOnDrift, FailOnTaint)
			continue
		}
		c.FailOn = append(c.FailOn, name)
	}
}
