package citation_test

import (
	"testing"

	"dent8/internal/errcode"
)

func TestUpdateCitation(t *testing.T) {
	withRace := editMakefile("go test", "go test -race")
	tests := map[string]struct {
		spec  string
		files fileContents
		// expected is "" if the update must be refused.
		expected string
	}{
		"moved": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": "# a\n" + makefile},
			expected: "Makefile:5-6",
		},
		"moved and edited": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": "# a\n# b\n" + withRace},
			expected: "Makefile:6-7",
		},
		"also renamed": {
			spec:     "Makefile:4-5",
			files:    fileContents{"rules.mk": "# a\n" + withRace},
			expected: "rules.mk:5-6",
		},
		"whole file": {
			spec:     "Makefile",
			files:    fileContents{"rules.mk": withRace},
			expected: "rules.mk",
		},
		"grown inside": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": editMakefile("test:\n", "test:\n\tgo vet\n")},
			expected: "Makefile:4-6",
		},
		"beside an insertion": {
			spec:     "Makefile:5",
			files:    fileContents{"Makefile": editMakefile("\tgo test", "\t@echo hi\n\tgo test -v")},
			expected: "Makefile:6",
		},
		"replaced": {
			spec:     "Makefile:5",
			files:    fileContents{"Makefile": "# a\n" + editMakefile("go test ./...", "cargo nextest run")},
			expected: "Makefile:6",
		},
		"sent to the end": {
			spec: "Makefile:4-5",
			files: fileContents{
				"Makefile": editMakefile("test:\n\tgo test ./...\n\n", "") + "\ntest: build\n\tgo test -v ./...\n",
			},
			expected: "Makefile:7-8",
		},
		"partly deleted": {
			spec:     "Makefile:4-5",
			files:    fileContents{"Makefile": editMakefile("\tgo test ./...\n", "")},
			expected: "Makefile:4",
		},
		"replaced by a lone brace": {
			spec:  "Makefile:4-5",
			files: fileContents{"Makefile": editMakefile("test:\n\tgo test ./...\n", "}\n")},
		},
		"replaced by unrelated lines": {
			spec:  "Makefile:4-5",
			files: fileContents{"Makefile": editMakefile("test:\n\tgo test ./...\n", "docs:\n\tmdbook serve\n")},
		},
		"anchor edited": {
			spec:     "Makefile#test",
			files:    fileContents{"Makefile": "# a\n" + editMakefile("go test ./...", "cargo nextest run")},
			expected: "Makefile#test",
		},
		"anchor deleted": {
			spec:  "Makefile#test",
			files: fileContents{"Makefile": editMakefile("test:", "unit:")},
		},
		"deleted lines": {
			spec:  "Makefile:4-5",
			files: fileContents{"Makefile": editMakefile("test:\n\tgo test ./...\n\n", "")},
		},
		"deleted file": {
			spec:  "Makefile:4-5",
			files: fileContents{"other": "words\n"},
		},
	}

	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := newRepoWithMakefile(t)
			cited := createCitation(dir, test.spec)
			replaceMakefile(dir, test.files)
			dir.Commit("change")

			updated, err := openWorkTree(dir).UpdateCitation(t.Context(), cited)
			if test.expected == "" {
				if !errcode.Is(err, errcode.InvalidArgument) || errcode.From(err).Hint == "" {
					t.Errorf("UpdateCitation = %s, %v; expected a refusal with a hint", updated, err)
				}
				return
			}
			if err != nil || updated != createCitation(dir, test.expected) {
				t.Errorf("UpdateCitation = %s, %v; expected %s", updated, err, test.expected)
			}
		})
	}
}

func TestUpdateCitationOfContentCommittedLater(t *testing.T) {
	dir := newRepoWithMakefile(t)
	dir.Write("Makefile", editMakefile("go test", "go test -race"))
	cited := createCitation(dir, "Makefile:5")
	dir.Commit("race")
	dir.Write("Makefile", "# a\n"+editMakefile("go test", "go test -race -v"))
	dir.Commit("verbose")

	updated, err := openWorkTree(dir).UpdateCitation(t.Context(), cited)
	if err != nil || updated.From != 6 {
		t.Errorf("UpdateCitation = %s, %v; expected line 6", updated, err)
	}
}
