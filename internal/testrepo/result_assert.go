package testrepo

import (
	"slices"
	"strings"
)

// AssertPackValues fails the test unless the text values in the pack of d are exactly expected, in any order.
// It returns the JSON output of `dent8 context`.
func (d *Dir) AssertPackValues(expected ...string) Output {
	d.T.Helper()
	return d.RunJSON("context").AssertValues("facts.*.value.text", expected...)
}

// AssertFinding fails the test unless the JSON array "findings" has an entry of the given class that contains every
// string in data, such as a commit ID or a path.
func (o Output) AssertFinding(class string, data ...string) Output {
	o.t.Helper()
	for _, finding := range o.CollectFields("findings.*") {
		isMissing := func(item string) bool { return !strings.Contains(finding, item) }
		if strings.HasPrefix(finding, class+":") && !slices.ContainsFunc(data, isMissing) {
			return o
		}
	}
	o.t.Errorf("no finding of class %s contains %q\n%s", class, data, o)
	return o
}

// ExtractCommand returns the shell command at the end of the JSON string at path. The command starts with prefix.
func (o Output) ExtractCommand(path, prefix string) string {
	o.t.Helper()
	_, arguments, found := strings.Cut(o.Field(path), prefix)
	if !found {
		o.t.Fatalf("field %s has no command that starts with %q\n%s", path, prefix, o)
	}
	return prefix + arguments
}
