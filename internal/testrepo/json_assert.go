package testrepo

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
)

// Fields maps JSON paths, in the syntax of [Field], to expected values. A value is compared in its [fmt.Sprint] form,
// so strings, integers and booleans can be written as Go literals.
type Fields map[string]any

// ExecJSON runs dent8 with JSON output and accepts any exit code.
func (d *Dir) ExecJSON(args ...string) Output {
	d.T.Helper()
	return d.Exec("", "dent8", append([]string{"-o", "json"}, args...)...)
}

// RunJSON runs dent8 with JSON output and requires exit code 0.
func (d *Dir) RunJSON(args ...string) Output {
	d.T.Helper()
	return d.ExecJSON(args...).RequireExitCode(0)
}

// AssertFields fails the test unless every path in expected has its value in the JSON on stdout.
func (o Output) AssertFields(expected Fields) Output {
	o.t.Helper()
	for path, value := range expected {
		if actual := o.Field(path); actual != fmt.Sprint(value) {
			o.t.Errorf("field %s = %s, expected %v\n%s", path, actual, value, o)
		}
	}
	return o
}

// CollectFields returns the values at a path that contains the wildcard step *, such as findings.*.class, in array
// order. It skips elements that do not have the path. The array before the first wildcard must exist.
func (o Output) CollectFields(path string) []string {
	o.t.Helper()
	arrayPath, _, _ := strings.Cut(path, "*")
	o.Field(arrayPath + "#")
	return collectFields(o.Stdout, path)
}

func collectFields(document, path string) []string {
	arrayPath, elementPath, hasWildcard := strings.Cut(path, "*")
	if !hasWildcard {
		value, err := Field(document, path)
		if err != nil {
			return nil
		}
		return []string{value}
	}

	array := document
	if arrayPath != "" {
		array, _ = Field(document, strings.TrimSuffix(arrayPath, ".")) // a missing array fails to parse below
	}
	var elements []jsontext.Value
	if err := json.Unmarshal([]byte(array), &elements); err != nil {
		return nil
	}

	var values []string
	for _, element := range elements {
		// Field has no path for the root, so the element is wrapped in an array.
		values = append(values, collectFields("["+string(element)+"]", "0"+elementPath)...)
	}
	return values
}

// AssertValues fails the test unless the values at a wildcard path (see [Output.CollectFields]) are exactly expected,
// in any order.
func (o Output) AssertValues(path string, expected ...string) Output {
	o.t.Helper()
	actual := o.CollectFields(path)
	slices.Sort(actual)
	if !slices.Equal(actual, slices.Sorted(slices.Values(expected))) {
		o.t.Errorf("values at %s = %q, expected %q\n%s", path, actual, expected, o)
	}
	return o
}

// AssertElement fails the test unless the array at arrayPath has an element that matches every field in expected.
// The paths in expected are relative to the element.
func (o Output) AssertElement(arrayPath string, expected Fields) Output {
	o.t.Helper()
	for _, element := range o.CollectFields(arrayPath + ".*") {
		if matchesFields(element, expected) {
			return o
		}
	}
	o.t.Errorf("array %s has no element with the fields %v\n%s", arrayPath, expected, o)
	return o
}

func matchesFields(document string, expected Fields) bool {
	for path, value := range expected {
		actual, err := Field(document, path)
		if err != nil || actual != fmt.Sprint(value) {
			return false
		}
	}
	return true
}
