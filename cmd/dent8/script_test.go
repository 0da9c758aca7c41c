package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dent8/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// TestScripts runs the scripts in testdata/script. Each starts in $WORK, an empty git repository, with its own HOME.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   filepath.Join("testdata", "script"),
		Setup: setUpScriptRepo,
		Cmds: map[string]func(script *testscript.TestScript, isNegated bool, args []string){
			"dent8":        runScriptDent8,
			"expect_exit":  requireScriptExitCode,
			"expect_field": requireScriptFields,
			"save_output":  saveScriptOutput,
		},
	})
}

func setUpScriptRepo(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, ".git", "home")
	env.Vars = append(env.Vars, testrepo.Env(home)...)

	gitInit := exec.Command("git", "init", "-q", "-b", "main", env.WorkDir)
	gitInit.Env = env.Vars
	if err := gitInit.Run(); err != nil {
		return err
	}
	return os.MkdirAll(home, 0o700)
}

// runScriptDent8 implements `dent8 ARG...`, which requires exit code 0.
func runScriptDent8(script *testscript.TestScript, isNegated bool, args []string) {
	requireScriptExitCode(script, isNegated, append([]string{"0", "dent8"}, args...))
}

// requireScriptExitCode implements `expect_exit CODE PROGRAM ARG...`.
func requireScriptExitCode(script *testscript.TestScript, isNegated bool, args []string) {
	if isNegated || len(args) < 2 {
		script.Fatalf("usage: expect_exit CODE PROGRAM ARG...")
	}

	exitCode := 0
	err := script.Exec(args[1], args[2:]...)
	if exitError, ok := errors.AsType[*exec.ExitError](err); ok {
		exitCode = exitError.ExitCode()
	} else {
		script.Check(err)
	}

	if strconv.Itoa(exitCode) != args[0] {
		script.Fatalf("exit code = %d, expected %s", exitCode, args[0])
	}
}

// requireScriptFields implements `expect_field PATH VALUE [PATH VALUE]...`, which compares fields of the JSON on
// stdout.
func requireScriptFields(script *testscript.TestScript, isNegated bool, args []string) {
	if isNegated || len(args) == 0 || len(args)%2 != 0 {
		script.Fatalf("usage: expect_field PATH VALUE [PATH VALUE]...")
	}

	for pair := range slices.Chunk(args, 2) {
		actual, err := testrepo.Field(script.ReadFile("stdout"), pair[0])
		script.Check(err)
		if actual != pair[1] {
			script.Fatalf("field %s = %s, expected %s", pair[0], actual, pair[1])
		}
	}
}

// saveScriptOutput implements `save_output VARIABLE [PATH]`, which sets VARIABLE to stdout or to one of its JSON
// fields.
func saveScriptOutput(script *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(script.ReadFile("stdout"))
	if len(args) > 1 {
		field, err := testrepo.Field(value, args[1])
		script.Check(err)
		value = field
	}
	script.Setenv(args[0], value)
}
