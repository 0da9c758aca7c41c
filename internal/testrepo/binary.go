package testrepo

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// CoverageDirectoryVariable names the variable that selects where the binary under test writes its coverage
// counters. If it is unset, they are discarded.
const CoverageDirectoryVariable = "DENT8_TEST_COVERDIR"

// instrumentationEnv contains the variables that an instrumented binary needs. [Env] adds them.
var instrumentationEnv []string

// Main builds the dent8 binary, puts it first on PATH, and runs the tests. Call it from TestMain.
//
// The binary is built with -race and -cover if the test binary was. A data race in any dent8 process fails the
// package, even if the test ignores that process's exit code.
func Main(m *testing.M) {
	if err := runWithBinary(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithBinary(m *testing.M) error {
	binDirectory, err := os.MkdirTemp("", "dent8-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(binDirectory)

	buildDirectory := filepath.Join(binDirectory, "build")
	arguments := []string{"build", "-o", buildDirectory + "/"}
	raceLogPrefix := filepath.Join(binDirectory, "race")
	if IsRaceEnabled() {
		arguments = append(arguments, "-race")
		// By default the race runtime sleeps for one second at exit.
		instrumentationEnv = append(instrumentationEnv, "GORACE=atexit_sleep_ms=0 log_path="+raceLogPrefix)
	}
	if testing.CoverMode() != "" {
		coverageDirectory := os.Getenv(CoverageDirectoryVariable)
		if coverageDirectory == "" {
			coverageDirectory = binDirectory
		}
		arguments = append(arguments, "-cover", "-covermode=atomic", "-coverpkg=dent8/...")
		instrumentationEnv = append(instrumentationEnv, "GOCOVERDIR="+coverageDirectory)
	}

	output, err := exec.Command("go", append(arguments, "dent8/cmd/dent8")...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	// Users run an installed copy, which starts measurably faster than the linker's output file.
	if err := os.CopyFS(binDirectory, os.DirFS(buildDirectory)); err != nil {
		return err
	}
	if err := os.Setenv("PATH", binDirectory+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}

	m.Run()
	return collectRaceReports(raceLogPrefix)
}

// IsRaceEnabled reports whether the test binary, and therefore the dent8 binary, is built with -race.
func IsRaceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// collectRaceReports returns an error that contains every report in the files named logPrefix.PID.
func collectRaceReports(logPrefix string) error {
	paths, err := filepath.Glob(logPrefix + ".*")
	for _, path := range paths {
		report, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr, fmt.Errorf("data race in the dent8 binary:\n%s", report))
	}
	return err
}
