package contentcheck

import (
	"context"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"dent8/internal/safetext"
)

const (
	maxReasonRunes = 256
	maxProgramName = 64
)

// A Result is the outcome of one scan.
type Result struct {
	Verdict Verdict
	// Reason has at most 256 characters, and is empty only for [Allow]. It is untrusted text, which the caller must
	// escape before printing.
	Reason string
	// Failed is true if the scanner returned no verdict. Verdict is then [Reject], or [Taint] with FailOpen.
	Failed bool

	// failure is non-nil if and only if Scan set Failed.
	failure *scanError
}

// A scanError is a scanner failure. Its message omits the scanner's stderr, so it may be stored in the log.
type scanError struct {
	cause      error
	program    string
	isFailOpen bool
}

func (e *scanError) Error() string {
	if e.isFailOpen {
		return "content check unavailable (fail-open): " + e.cause.Error()
	}
	return "content check unavailable (fail-closed): " + e.program + ": " + e.cause.Error()
}

func (e *scanError) Unwrap() error {
	return e.cause
}

// Scan runs the scanner on candidate. If ctx is cancelled first, the verdict is [Reject] even if the scanner fails
// open, because an interrupt must not admit a fact.
func (s *Scanner) Scan(ctx context.Context, candidate Candidate) Result {
	input, err := encodePayload(candidate)
	if err != nil {
		return s.newFailedResult(ctx, err, nil)
	}
	output, err := s.runProcess(ctx, input)
	if err != nil {
		return s.newFailedResult(ctx, err, output.stderr)
	}
	parsed, err := parseResponse(output.stdout)
	if err != nil {
		return s.newFailedResult(ctx, err, output.stderr)
	}

	if parsed.Verdict == Allow {
		return Result{Verdict: Allow}
	}
	return Result{Verdict: parsed.Verdict, Reason: s.sanitizeReason(parsed.Reason)}
}

func (s *Scanner) newFailedResult(ctx context.Context, cause error, stderr []byte) Result {
	failure := &scanError{cause: cause, program: s.getProgramName(), isFailOpen: s.FailOpen && ctx.Err() == nil}
	reason := s.sanitizeReason(failure.Error())

	result := Result{Verdict: Taint, Reason: reason, Failed: true, failure: failure}
	if !failure.isFailOpen {
		result.Verdict = Reject
		result.Reason = appendStderr(reason, string(stderr))
	}

	if s.OnFailure != nil {
		s.OnFailure(result)
	}
	return result
}

// appendStderr appends as much of the end of stderr to reason as maxReasonRunes permits.
func appendStderr(reason, stderr string) string {
	prefix := reason + "; stderr: "
	tail := []rune(redactCredential(strings.Join(strings.Fields(stderr), " ")))
	availableRunes := maxReasonRunes - utf8.RuneCountInString(prefix)
	if len(tail) == 0 || availableRunes < 2 {
		return reason
	}

	if len(tail) > availableRunes {
		return prefix + "…" + string(tail[len(tail)-availableRunes+1:])
	}
	return prefix + string(tail)
}

// Mark returns the evidence that flags a tainted fact. It is pushed with the log and cannot be removed, so it contains
// no scanner argument, stderr, credential or local directory.
func (s *Scanner) Mark(result Result) Evidence {
	reason := result.Reason
	if result.failure != nil {
		reason = result.failure.Error()
	}
	return Evidence{
		Kind:    "ToolOutput",
		Locator: "content-check:" + s.getProgramName(),
		Summary: s.sanitizeReason(reason),
	}
}

// getProgramName returns the base name of the program, or "scanner" if there is none that is safe to store.
func (s *Scanner) getProgramName() string {
	if len(s.Argv) == 0 {
		return "scanner"
	}
	name, _ := safetext.Truncate(strings.ToValidUTF8(filepath.Base(s.Argv[0]), "\ufffd"), maxProgramName)
	if FindCredential(s.Argv[0], name) != "" {
		return "scanner"
	}
	return name
}

// sanitizeReason returns reason in a form that is safe to store. It checks for credentials both before truncation,
// which could leave most of a token, and after it, which could produce a token of valid length.
func (s *Scanner) sanitizeReason(reason string) string {
	reason = redactCredential(strings.TrimSpace(strings.ToValidUTF8(reason, "\ufffd")))

	reason = replaceDirectory(reason, s.Dir, "")
	for _, argument := range s.Argv {
		reason = replaceDirectory(reason, filepath.Dir(argument), "")
	}
	reason = replaceDirectory(reason, s.Env.Home(), "~"+string(filepath.Separator))

	reason, _ = safetext.Truncate(reason, maxReasonRunes)
	if reason == "" {
		return "no reason given"
	}
	return redactCredential(reason)
}

// replaceDirectory replaces directory and its trailing separator in text, unless it is relative or the root.
func replaceDirectory(text, directory, replacement string) string {
	isRoot := filepath.Dir(directory) == directory
	if !filepath.IsAbs(directory) || isRoot {
		return text
	}
	return strings.ReplaceAll(text, filepath.Clean(directory)+string(filepath.Separator), replacement)
}

// redactCredential returns text, or only the kind of credential if text contains one.
func redactCredential(text string) string {
	if kind := FindCredential(text); kind != "" {
		return "(redacted: text contains " + kind + ")"
	}
	return text
}
