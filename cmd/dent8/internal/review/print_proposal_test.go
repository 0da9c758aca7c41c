package review

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/fact"
)

// fillWithUniqueText sets every string, boolean and list in value, and returns the texts that must then be displayed.
func fillWithUniqueText(t *testing.T, value reflect.Value, path string) []string {
	t.Helper()

	switch value.Kind() {
	case reflect.String:
		text := "<" + path + ">"
		value.SetString(text)
		return []string{text}
	case reflect.Bool:
		value.SetBool(true)
		return []string{strings.TrimPrefix(path, ".")} // the label
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		return fillWithUniqueText(t, value.Index(0), path)
	case reflect.Struct:
		var texts []string
		for field, fieldValue := range value.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "-" {
				texts = append(texts, fillWithUniqueText(t, fieldValue, path+"."+name)...)
			}
		}
		return texts
	default:
		t.Fatalf("field %s has the unsupported kind %s", path, value.Kind())
		return nil
	}
}

func formatProposal(t *testing.T, proposed *Proposal) string {
	t.Helper()

	var output strings.Builder
	out := terminal.NewPrinter(&output, "never", nil)
	itemPrinter{out: out}.printItem(&Item{Reasons: []string{reasonInbox}, Proposal: proposed}, "id")
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
	return output.String()
}

func TestPrintItemDisplaysEveryFieldOfProposal(t *testing.T) {
	request := firewall.Request{Value: fact.Text("<value>")}
	expectedTexts := fillWithUniqueText(t, reflect.ValueOf(&request).Elem(), "")
	expectedTexts = append(expectedTexts, "<value>", "redact")

	output := formatProposal(t, &Proposal{Line: request.Encode(), request: request})
	for _, expected := range expectedTexts {
		if count := strings.Count(output, expected); count != 1 {
			t.Errorf("%s is displayed %d times, expected once:\n%s", expected, count, output)
		}
	}
}

func TestPrintItemOmitsFieldsOfWithheldProposal(t *testing.T) {
	var request firewall.Request
	hiddenTexts := fillWithUniqueText(t, reflect.ValueOf(&request).Elem(), "")

	output := formatProposal(t, &Proposal{Withheld: true, request: request})
	for _, hidden := range hiddenTexts {
		if strings.Contains(output, hidden) {
			t.Errorf("%s is displayed:\n%s", hidden, output)
		}
	}
}

func TestListOtherFieldsReturnsUnknownMembers(t *testing.T) {
	actual := listOtherFields(`{"subject":"repo:app","scope":["src/**"],"ttl":"1h"}`)
	expected := []proposalField{{label: "scope", text: `["src/**"]`}}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}
