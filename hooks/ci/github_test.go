package ci

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dent8/hooks"
	"dent8/internal/fsutil"
)

func TestInstallAndUninstallWorkflow(t *testing.T) {
	windowsWorkflow := "\ufeff" + strings.ReplaceAll(workflowTemplate, "\n", "\r\n")

	for _, test := range []struct {
		name          string
		content       string // "" for no file
		expectedState hooks.State
		isPreserved   bool
	}{
		{name: "missing", expectedState: hooks.Installed},
		{name: "BOM and CRLF", content: windowsWorkflow, expectedState: hooks.Installed},
		{name: "modified", content: workflowTemplate + "# edit\n", expectedState: hooks.Installed, isPreserved: true},
		{name: "unrelated", content: "name: other\n", expectedState: hooks.Manual, isPreserved: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			installer := GitHub{WorkTree: t.TempDir()}
			path := filepath.Join(installer.WorkTree, workflowPath)
			if test.content != "" {
				if err := fsutil.CreateFile(path, []byte(test.content), 0o644); err != nil {
					t.Fatal(err)
				}
			}

			entries, err := installer.Install(t.Context())
			if err != nil || entries[0].State != test.expectedState || entries[0].Changed != (test.content == "") {
				t.Fatalf("Install returned %+v and %v, expected the state %s", entries, err, test.expectedState)
			}

			entries, err = installer.Uninstall(t.Context())
			if err != nil || entries[0].Changed == test.isPreserved {
				t.Fatalf("Uninstall returned %+v and %v, expected Changed = %t", entries, err, !test.isPreserved)
			}

			actual, _ := os.ReadFile(path)
			if test.isPreserved && string(actual) != test.content {
				t.Errorf("the workflow is %q, expected %q", actual, test.content)
			}
			if !test.isPreserved && fsutil.Exists(filepath.Join(installer.WorkTree, ".github")) {
				t.Error(".github still exists")
			}
		})
	}
}
