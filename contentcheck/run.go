package contentcheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"dent8/internal/environ"
	"dent8/internal/proctree"
)

// These errors, and those that wrap them, contain no path, because they may be stored in the log.
var (
	errNoCommand   = errors.New("scanner command is empty")
	errStart       = errors.New("scanner could not be started")
	errOutputLimit = errors.New("scanner output exceeded the limit of 1 MiB")
	errInterrupted = errors.New("scan was interrupted")
	errTimeout     = errors.New("scanner timed out")
	errExitStatus  = errors.New("scanner failed")
)

type processOutput struct {
	stdout []byte
	stderr []byte
}

// runProcess runs the scanner once with input on stdin. It returns as soon as that process exits, even if its
// children keep the pipes open. The output may be non-empty when there is an error.
func (s *Scanner) runProcess(ctx context.Context, input []byte) (processOutput, error) {
	if len(s.Argv) == 0 {
		return processOutput{}, errNoCommand
	}
	timeout := s.Timeout
	if timeout == 0 {
		timeout = DefaultTimeout
	}
	processCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var pipes [3]pipe
	for i := range pipes {
		reader, writer, err := os.Pipe()
		if err != nil {
			return processOutput{}, newStartError(err)
		}
		pipes[i] = pipe{reader: reader, writer: writer}
		defer pipes[i].close()
	}
	stdin := pipes[0]
	go stdin.writeAndClose(input)
	stdout := startCollector(pipes[1], cancel)
	stderr := startCollector(pipes[2], cancel)

	cmd := exec.CommandContext(processCtx, s.Argv[0], s.Argv[1:]...)
	cmd.Dir = s.Dir
	cmd.Env = s.buildEnv(timeout)
	cmd.Stdin = stdin.reader
	cmd.Stdout = stdout.pipe.writer
	cmd.Stderr = stderr.pipe.writer
	runErr := proctree.Run(cmd)

	_ = stdin.reader.Close() // unblocks writeAndClose
	output := processOutput{stdout: stdout.finish(), stderr: stderr.finish()}

	switch {
	case max(len(output.stdout), len(output.stderr)) > maxOutputBytes:
		return processOutput{}, errOutputLimit
	case cmd.ProcessState != nil && cmd.ProcessState.Success():
		return output, nil
	case ctx.Err() != nil:
		return output, errInterrupted
	case processCtx.Err() != nil:
		return output, fmt.Errorf("%w after %s", errTimeout, timeout)
	case cmd.ProcessState != nil:
		return output, fmt.Errorf("%w with %s", errExitStatus, cmd.ProcessState)
	}
	return output, newStartError(runErr)
}

// buildEnv returns the scanner's environment. It omits the writer's identity, and includes timeout so that the scanner
// can limit its retries.
func (s *Scanner) buildEnv(timeout time.Duration) environ.Env {
	env := s.Env.Without("DENT8_IDENTITY_KEY", "DENT8_ISSUER_KEY", "DENT8_GRANT", envTimeout)
	return env.With(envTimeout + "=" + strconv.FormatInt(timeout.Milliseconds(), 10))
}

// newStartError wraps only the innermost cause of err, because the outer errors contain paths.
func newStartError(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("%w: %w", errStart, err)
}
