//go:build bench

// Package bench times whole dent8 processes and their baselines. It prints the tables of docs/performance.md, and
// fails only if a command fails.
package bench

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// cacheDirectoryVariable names the variable that selects where generated logs are kept between runs.
const cacheDirectoryVariable = "DENT8_BENCH_DIR"

func TestMain(m *testing.M) {
	if os.Getenv(cacheDirectoryVariable) == "" {
		directory := must(os.MkdirTemp("", "dent8-bench-"))
		defer os.RemoveAll(directory)
		_ = os.Setenv(cacheDirectoryVariable, directory)
	}
	_ = os.Setenv("CGO_ENABLED", "0") // as in `make build`
	testrepo.Main(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A job is a command or function to time.
type job struct {
	name string
	repo *testrepo.Dir
	// args is the command. In args and stdin, {n} is replaced by a unique string on each run.
	args  []string
	stdin string
	// setup, if set, is called before each run and is not timed.
	setup func()
	// function, if set, is timed instead of args.
	function func()

	durations []time.Duration
}

func newDent8Job(name string, repo *testrepo.Dir, args ...string) *job {
	return &job{name: name, repo: repo, args: append([]string{"dent8"}, args...)}
}

func (j *job) withStdin(stdin string) *job {
	j.stdin = stdin
	return j
}

func (j *job) withSetup(setup func()) *job {
	j.setup = setup
	return j
}

// runOnce runs the job and returns its duration. wrapperArgs are prepended to the command.
func (j *job) runOnce(wrapperArgs ...string) time.Duration {
	if j.setup != nil {
		j.setup()
	}
	if j.function != nil {
		start := time.Now()
		j.function()
		return time.Since(start)
	}

	replacer := strings.NewReplacer("{n}", strconv.FormatInt(time.Now().UnixNano(), 36))
	args := slices.Concat(wrapperArgs, j.args)
	for i := range args {
		args[i] = replacer.Replace(args[i])
	}
	stdin := replacer.Replace(j.stdin)
	cmd := j.repo.Command(args[0], args[1:]...)
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}

	start := time.Now()
	if err := cmd.Run(); err != nil {
		// The timed run discards its output, so the command is repeated to show it.
		j.repo.T.Fatalf("%s: %v\n%s", j.name, err, j.repo.Exec(stdin, args[0], args[1:]...))
	}
	return time.Since(start)
}

func (j *job) computeMedianMilliseconds() float64 {
	slices.Sort(j.durations)
	return j.durations[len(j.durations)/2].Seconds() * 1000
}

// measurePeakMemory returns the peak RSS in MiB of the job's largest process, or "" if it cannot be measured.
// It uses /usr/bin/time, because a direct child would inherit the peak of the test process.
func (j *job) measurePeakMemory() string {
	if _, err := os.Stat("/usr/bin/time"); err != nil || j.function != nil {
		return ""
	}

	reportDirectory := testrepo.New(j.repo.T)
	j.runOnce("/usr/bin/time", "-f", "%M", "-o", reportDirectory.Join("peak"))
	kibibytes := must(strconv.Atoi(strings.TrimSpace(reportDirectory.Read("peak"))))
	return strconv.Itoa(kibibytes / 1024)
}

// measureJobs runs the jobs interleaved with the baseline R, `git rev-parse HEAD`, and prints a table of medians.
func measureJobs(t *testing.T, roundCount int, jobs ...*job) {
	baseline := &job{name: "R: git rev-parse HEAD", repo: small.openRepo(t), args: []string{"git", "rev-parse", "HEAD"}}
	for round := range roundCount + 1 {
		for i, current := range jobs {
			duration := current.runOnce()
			if round > 0 { // the first round warms the caches
				current.durations = append(current.durations, duration)
			}

			if i%4 == 0 {
				for range 1 + 40/roundCount {
					baseline.durations = append(baseline.durations, baseline.runOnce())
				}
			}
		}
	}

	fmt.Printf("\n| %s | ms | R | MB |\n|---|---|---|---|\n", t.Name())
	for _, current := range append([]*job{baseline}, jobs...) {
		median := current.computeMedianMilliseconds()
		ratio := median / baseline.computeMedianMilliseconds()
		fmt.Printf("| %s | %.2f | %.2f | %s |\n", current.name, median, ratio, current.measurePeakMemory())
	}
}
