package golden

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"dent8/internal/testrepo"
)

const (
	textFormat = "text"
	jsonFormat = "json"
)

// A recorder runs commands in one repository and appends their normalized output to a transcript.
type recorder struct {
	repo       *testrepo.Dir
	format     string
	normalizer *normalizer
	transcript *strings.Builder
}

// newRecorder returns a recorder for a new git repository without a fact log.
func newRecorder(t *testing.T, format string) *recorder {
	binaryPath, err := exec.LookPath("dent8")
	testrepo.RequireNoError(t, err)

	r := &recorder{format: format, normalizer: newNormalizer(), transcript: &strings.Builder{}}
	r.normalizer.addPath(filepath.Dir(binaryPath))
	return r.withRepo(testrepo.NewRepo(t))
}

// withRepo returns a recorder that runs commands in repo and shares r's transcript.
func (r *recorder) withRepo(repo *testrepo.Dir) *recorder {
	r.normalizer.addPath(filepath.Dir(repo.Path))
	other := *r
	other.repo = repo.With("TZ=UTC")
	return &other
}

// withEnv returns a recorder that adds variables to the environment and shares r's transcript.
func (r *recorder) withEnv(variables ...string) *recorder {
	return r.withRepo(r.repo.With(variables...))
}

// withIssuerKey returns a recorder whose commands may use the key that founded the log.
func (r *recorder) withIssuerKey() *recorder {
	return r.withEnv("DENT8_ISSUER_KEY=" + filepath.Join(r.repo.Env.Home(), ".config", "dent8", "issuer.key"))
}

func (r *recorder) splitArguments(commandLine string) []string {
	arguments, err := shell.Fields(commandLine, func(string) string { return "" })
	testrepo.RequireNoError(r.repo.T, err)
	return arguments
}

// prepare runs dent8 with JSON output and does not record it. The command must succeed.
func (r *recorder) prepare(commandLine string) testrepo.Output {
	r.repo.T.Helper()
	return r.repo.RunDent8(r.splitArguments("-o json " + commandLine)...)
}

// run runs dent8 with the shell-quoted arguments in commandLine, and records the result.
func (r *recorder) run(commandLine string) testrepo.Output {
	return r.runWithInput("", commandLine)
}

// runAll calls run for each line of commandLines that is not blank.
func (r *recorder) runAll(commandLines string) {
	for line := range strings.Lines(strings.TrimSpace(commandLines)) {
		if strings.TrimSpace(line) != "" {
			r.run(line)
		}
	}
}

func (r *recorder) runWithInput(stdin, commandLine string) testrepo.Output {
	output := r.repo.Exec(stdin, "dent8", r.buildArguments(commandLine)...)
	r.recordCommand(commandLine, stdin)
	r.recordResult(output.Stdout, output.Stderr, output.Exit)
	return output
}

// buildArguments splits commandLine and selects r's output format.
func (r *recorder) buildArguments(commandLine string) []string {
	if r.format == jsonFormat {
		commandLine = "-o json " + commandLine
	}
	return r.splitArguments(commandLine)
}

func (r *recorder) recordCommand(commandLine, stdin string) {
	fmt.Fprintf(r.transcript, "$ dent8 %s\n", r.normalizer.replaceVariables(strings.TrimSpace(commandLine)))
	if stdin != "" {
		fmt.Fprintf(r.transcript, "-- stdin --\n%s\n", r.normalizer.replaceVariables(strings.TrimSpace(stdin)))
	}
}

func (r *recorder) recordResult(stdout, stderr string, exitCode int) {
	r.recordStream("stdout", stdout)
	r.recordStream("stderr", stderr)
	fmt.Fprintf(r.transcript, "-- exit %d --\n\n", exitCode)
}

func (r *recorder) recordStream(name, content string) {
	if content == "" {
		return
	}

	// Prose is removed first, so that the IDs which a message mentions do not affect the numbering.
	if r.format == jsonFormat {
		content = replaceProse(content)
	}
	if !strings.HasSuffix(content, "\n") {
		content += "<no newline>\n"
	}
	fmt.Fprintf(r.transcript, "-- %s --\n%s", name, r.normalizer.replaceVariables(content))
}
