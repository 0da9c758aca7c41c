package main

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall/result"
	"dent8/firewall/write"
	"dent8/internal/errcode"
)

// The exit codes.
const (
	exitOK          = 0
	exitRejected    = 1
	exitInvalid     = 2
	exitFailed      = 3
	exitInterrupted = 130
)

func getExitCode(status errcode.Status) int {
	switch status {
	case errcode.StatusRejected, errcode.StatusIntegrityIssues:
		return exitRejected
	case errcode.StatusInvalid:
		return exitInvalid
	case errcode.StatusFailed:
		return exitFailed
	default:
		return exitOK
	}
}

func (a *app) isJSONOutput() bool {
	return a.outputFormat == "json"
}

func (a *app) newPrinter(stream io.Writer) *terminal.Printer {
	return terminal.NewPrinter(stream, a.colorMode, a.env)
}

// printResult writes commandResult to stdout as JSON or with printText, which may be nil, and sets the exit code.
// In text mode, it also writes the result's error to stderr.
func (a *app) printResult(commandResult result.Result, printText func(*terminal.Printer)) {
	a.adaptResult(commandResult)
	header := commandResult.GetHeader()
	a.exitCode = getExitCode(header.Status)
	a.reportProgress("")

	p := a.newPrinter(a.stdout)
	var encodeErr error
	if a.isJSONOutput() {
		var data []byte
		data, encodeErr = result.Encode(commandResult)
		p.Raw(string(data) + "\n")
	} else if printText != nil {
		printText(p)
	}
	if err := errors.Join(encodeErr, p.Flush()); err != nil {
		a.printStderr(terminal.Red.Apply("error: "), "cannot write the result: ", err)
		a.exitCode = exitFailed
	}

	if header.Code != "" && !a.isJSONOutput() {
		a.printError(commandResult)
	}
}

// printError writes the message and the hint of failedResult to stderr.
func (a *app) printError(failedResult result.Result) {
	header := failedResult.GetHeader()

	label := "error"
	_, isWrite := failedResult.(*write.Result)
	if isWrite && header.Status == errcode.StatusRejected {
		label = write.FormatLabel(header.Status)
	}

	a.printStderr(terminal.Red.Apply(label+": "), header.Message)
	a.printHint(header.Hint)
}

// printStderr erases any progress message and writes one line to stderr.
func (a *app) printStderr(parts ...any) {
	a.reportProgress("")

	p := a.newPrinter(a.stderr)
	p.Line(parts...)
	_ = p.Flush() // a failure to write to stderr cannot be reported
}

// printHint writes hint to stderr, unless it is empty.
func (a *app) printHint(hint string) {
	if hint != "" {
		a.printStderr(terminal.Cyan.Apply("hint: "), a.adaptAdvice(hint))
	}
}

func (a *app) printWarning(message string) {
	a.printStderr(terminal.Yellow.Apply("warning: "), a.adaptCommands(message))
}

// flushBeforeStderr flushes p, so that its lines precede those written to stderr next. The final flush in
// printResult reports any error.
func flushBeforeStderr(p *terminal.Printer) {
	_ = p.Flush()
}

// reportProgress replaces the progress message on stderr, if that is a terminal. An empty message erases it.
func (a *app) reportProgress(message string) {
	hasMessage := message != ""
	if hasMessage && !a.progressReported {
		// A long operation loads the history into memory. More frequent garbage collection reduces its peak memory by
		// a quarter, but would slow short commands if it were set at start-up.
		a.progressReported = true
		debug.SetGCPercent(50)
	}

	if a.progressVisible || hasMessage && terminal.IsTerminal(a.stderr) {
		const eraseLine = "\r\x1b[K"
		fmt.Fprint(a.stderr, eraseLine, message)
		a.progressVisible = hasMessage
	}
}
