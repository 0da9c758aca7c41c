// Package golden compares the output of every command, hook and MCP tool with the files in testdata.
//
// Each scenario runs twice in new repositories. NAME.text.golden records the default output with its wording.
// NAME.json.golden records the output of -o json with prose replaced by <text>, so it changes only if behaviour
// does. To rewrite the files, run:
//
//	go test ./test/golden -update
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

var (
	update      = flag.Bool("update", false, "rewrite the golden files")
	includeEval = flag.Bool("eval", false, "also compare the output of a complete run of dent8 eval")
)

func TestMain(m *testing.M) { testrepo.Main(m) }

func TestScenarios(t *testing.T) {
	scenarios := map[string]func(*recorder){
		"setup":        runSetupScenario,
		"facts":        runFactsScenario,
		"drift":        runDriftScenario,
		"review":       runReviewScenario,
		"upkeep":       runUpkeepScenario,
		"trust":        runTrustScenario,
		"team":         runTeamScenario,
		"instructions": runInstructionsScenario,
		"adopt":        runAdoptScenario,
		"lint":         runLintScenario,
		"hooks":        runHooksScenario,
		"mcp":          runMCPScenario,
		"daemon":       runDaemonScenario,
	}
	// eval takes longer than all other scenarios together.
	if *update || *includeEval {
		scenarios["eval"] = runEvalScenario
	}

	for name, runScenario := range scenarios {
		for _, format := range []string{textFormat, jsonFormat} {
			t.Run(name+"."+format, func(t *testing.T) {
				t.Parallel()
				r := newRecorder(t, format)
				runScenario(r)
				compareWithGolden(t, name+"."+format, r.transcript.String())
			})
		}
	}
}

// TestEveryCommandIsCovered records each help page, and requires the scenarios to run each command in both formats.
func TestEveryCommandIsCovered(t *testing.T) {
	r := newRecorder(t, textFormat)
	commands := listLeafCommands(r, nil)
	compareWithGolden(t, "help.text", r.transcript.String())
	if len(commands) < 2 {
		t.Fatalf("dent8 --help lists only the commands %q", commands)
	}

	for _, format := range []string{textFormat, jsonFormat} {
		paths, err := filepath.Glob("testdata/*." + format + ".golden")
		testrepo.RequireNoError(t, err)

		var transcripts strings.Builder
		for _, path := range paths {
			content, err := os.ReadFile(path)
			testrepo.RequireNoError(t, err)
			if filepath.Base(path) != "help.text.golden" {
				transcripts.Write(content)
			}
		}

		for _, command := range commands {
			if !regexp.MustCompile(`(?m)^\$ dent8 ` + command + `( |$)`).MatchString(transcripts.String()) {
				t.Errorf("no %s golden file records `dent8 %s`; add it to a scenario", format, command)
			}
		}
	}
}

// listLeafCommands records the help page of the command at path, and returns its descendants without subcommands.
func listLeafCommands(r *recorder, path []string) []string {
	command := strings.Join(path, " ")
	help := r.run(command + " --help").RequireExitCode(0).Stdout
	_, afterUsage, _ := strings.Cut(help, "Usage:")

	var commands []string
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`).FindAllStringSubmatch(afterUsage, -1) {
		commands = append(commands, listLeafCommands(r, append(path, match[1]))...)
	}
	if commands == nil {
		return []string{command}
	}
	return commands
}

// compareWithGolden reports the first line of actual that differs from the golden file, or rewrites the file.
func compareWithGolden(t *testing.T, name, actual string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		testrepo.RequireNoError(t, os.WriteFile(path, []byte(actual), 0o644))
		return
	}

	expected, err := os.ReadFile(path)
	testrepo.RequireNoError(t, err)

	const endMarker = "<end of file>"
	expectedLines := strings.Split(string(expected)+endMarker, "\n")
	actualLines := strings.Split(actual+endMarker, "\n")
	command := ""
	for index := range min(len(expectedLines), len(actualLines)) {
		if strings.HasPrefix(actualLines[index], "$ ") {
			command = actualLines[index]
		}
		if expectedLines[index] != actualLines[index] {
			t.Fatalf("%s:%d differs in\n%s\nexpected: %s\nactual:   %s\nIf intended, run: go test ./test/golden -update",
				path, index+1, command, expectedLines[index], actualLines[index])
		}
	}
}
