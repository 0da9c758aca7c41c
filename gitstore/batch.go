package gitstore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// BatchOptions configures a [BatchProcess] or an [ObjectReader].
type BatchOptions struct {
	// Offline prevents a partial clone from fetching missing objects.
	Offline bool
}

// A BatchProcess is a long-running git command that responds to lines on its standard input. The first request
// starts it, and it is not restarted after a failure. It is not safe for concurrent use.
type BatchProcess struct {
	newCommand func(context.Context) *exec.Cmd

	cmd        *exec.Cmd // nil unless running
	stdin      io.WriteCloser
	stdoutPipe io.ReadCloser
	stdout     *bufio.Reader
	stderr     tailBuffer
	err        error
}

// NewBatchProcess returns a BatchProcess for git with args. The caller must close it.
func (r *Repo) NewBatchProcess(options BatchOptions, args ...string) *BatchProcess {
	newCommand := func(ctx context.Context) *exec.Cmd {
		cmd := r.Command(ctx, args...)
		if options.Offline {
			disableLazyFetch(cmd)
		}
		return cmd
	}
	return &BatchProcess{newCommand: newCommand}
}

// Send writes request and a newline, and returns the reader of the response. The ctx of the request that starts the
// process bounds its lifetime. If reading the response fails, the caller calls [BatchProcess.Abort].
func (p *BatchProcess) Send(ctx context.Context, request string) (*bufio.Reader, error) {
	if p.cmd == nil && p.err == nil {
		cmd := p.newCommand(ctx)
		// With an inherited GIT_FLUSH=0, git would buffer the response indefinitely.
		cmd.Env = append(cmd.Env, "GIT_FLUSH=1")
		p.err = p.start(cmd)
	}
	if p.err != nil {
		return nil, p.err
	}

	if _, err := io.WriteString(p.stdin, request+"\n"); err != nil {
		return nil, p.Abort(err)
	}
	return p.stdout, nil
}

// Abort stops the process and returns an error that wraps cause and includes git's stderr. Every later request
// returns the same error.
func (p *BatchProcess) Abort(cause error) error {
	p.Close()
	p.err = fmt.Errorf("git failed (%w): %s", cause, redactCredentials(strings.TrimSpace(p.stderr.String())))
	return p.err
}

// Close stops the process, whether it is blocked on a read or on a write. A later request starts a new process.
func (p *BatchProcess) Close() {
	_ = p.wait() // every response has been read or abandoned
}

// start starts cmd. It creates a pipe for requests unless cmd.Stdin is set.
func (p *BatchProcess) start(cmd *exec.Cmd) (err error) {
	const bufferBytes = 64 << 10

	cmd.Stderr = &p.stderr
	if cmd.Stdin == nil {
		p.stdin, err = cmd.StdinPipe()
		if err != nil {
			return err
		}
	}
	p.stdoutPipe, err = cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}

	p.cmd = cmd
	p.stdout = bufio.NewReaderSize(p.stdoutPipe, bufferBytes)
	return nil
}

// wait closes the pipes and returns the exit error of the process, if one is running.
func (p *BatchProcess) wait() error {
	cmd := p.cmd
	if cmd == nil {
		return nil
	}
	p.cmd = nil

	var closeErr error
	if p.stdin != nil {
		closeErr = p.stdin.Close()
	}
	closeErr = errors.Join(closeErr, p.stdoutPipe.Close())
	waitErr := cmd.Wait()
	return errors.Join(wrapCommandError(cmd, waitErr, p.stderr.String()), closeErr)
}
