package search

import (
	"slices"
	"testing"
)

func TestNormalizeNote(t *testing.T) {
	for _, testCase := range []struct {
		first, second string
		isDuplicate   bool
	}{
		{first: "Run make test first", second: "  run `make   test`\nFIRST!", isDuplicate: true},
		{first: "Run `go test ./...`.", second: "run go test ./...", isDuplicate: true},
		{first: "Edit src/app.go", second: "edit `src/app.go`.", isDuplicate: true},
		{first: "Überprüfe das Schema", second: "überprüfe das schema.", isDuplicate: true},
		{first: "Use Go 1.27", second: "Use Go 1.2 7"},
		{first: "The limit is 5M", second: "The limit is 5m"},
		{first: "Edit src/App.go", second: "Edit src/app.go"},
		{first: "Pass -V", second: "Pass -v"},
		{first: "Run git add .", second: "Run git add"},
		{first: "Run go test ./...", second: "Run go test ./"},
		{first: "Do not cache tokens", second: "Do cache tokens"},
		{first: "Check !ready", second: "Check ready"},
	} {
		actual := NormalizeNote(testCase.first) == NormalizeNote(testCase.second)
		if actual != testCase.isDuplicate {
			t.Errorf("%q and %q: duplicate is %t, expected %t",
				testCase.first, testCase.second, actual, testCase.isDuplicate)
		}
	}
}

func TestGroupSimilar(t *testing.T) {
	actual := GroupSimilar([]string{
		"Run the migrations before the integration tests",
		"The cache is cleared on deploy",
		"",
		"Always run migrations before integration tests",
		"The cache is not cleared on deploy",
		"Run the linter before a commit",
		"",
	})
	if expected := []int{0, 1, 2, 0, 1, 5, 6}; !slices.Equal(actual, expected) {
		t.Errorf("groups are %v, expected %v", actual, expected)
	}
}
