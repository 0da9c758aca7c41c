package contentcheck

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

const allowScript = `echo '{"verdict":"allow"}'`

func newCandidate(text string) Candidate {
	return Candidate{
		ID:        primitive.Sum("test"),
		Name:      primitive.Name{Subject: primitive.Subject{Kind: "repo", Key: "app"}, Predicate: "note"},
		Value:     text,
		Source:    "source:agent",
		Authority: primitive.Low,
	}
}

// newLargeCandidate returns a candidate whose payload exceeds the capacity of a pipe.
func newLargeCandidate() Candidate { return newCandidate(strings.Repeat("a", 1<<20)) }

// newScriptScanner returns a scanner that runs script with a timeout of one hour, and its working directory.
func newScriptScanner(t testing.TB, script string) (*Scanner, *testrepo.Dir) {
	testrepo.RequireProgram(t, "sh")
	directory := testrepo.New(t)
	scanner := &Scanner{
		Argv:    []string{"sh", directory.Write("scan.sh", script), "--token=hidden"},
		Timeout: time.Hour,
		Dir:     directory.Path,
		Env:     directory.Env,
	}
	return scanner, directory
}

func assertResult(t *testing.T, actual, expected Result) {
	t.Helper()
	if actual != expected {
		t.Errorf("result = %+v, expected %+v", actual, expected)
	}
}

func assertFailure(t *testing.T, result Result, verdict Verdict, cause error) {
	t.Helper()
	if result.Verdict != verdict || !result.Failed || !errors.Is(result.failure, cause) {
		t.Errorf("result = %+v, expected verdict %s with cause %v", result, verdict, cause)
	}
}

func TestScanPassesPayloadAndEnvironment(t *testing.T) {
	scanner, directory := newScriptScanner(t,
		`cat >stdin; printf %s "$DENT8_IDENTITY_KEY$KEPT $DENT8_CONTENT_CHECK_TIMEOUT_MS" >env; `+allowScript)
	scanner.Env = scanner.Env.With("DENT8_IDENTITY_KEY=key", "KEPT=kept", envTimeout+"=1")
	candidate := newCandidate("x")
	assertResult(t, scanner.Scan(t.Context(), candidate), Result{Verdict: Allow})

	expected, err := encodePayload(candidate)
	testrepo.RequireNoError(t, err)
	if actual := directory.Read("stdin"); actual != string(expected) {
		t.Errorf("stdin = %q, expected %q", actual, expected)
	}
	if actual := directory.Read("env"); actual != "kept 3600000" {
		t.Errorf("environment = %q, expected KEPT and the scanner's own timeout", actual)
	}
}

func TestScanReturnsVerdict(t *testing.T) {
	for output, expected := range map[string]Result{
		`{"verdict":"allow","reason":"fine","score":[1]}`: {Verdict: Allow},
		`{"verdict":"taint","reason":null}`:               {Verdict: Taint, Reason: "no reason given"},
		"{\"verdict\":\"taint\",\"reason\":\"cut \xc3\"}": {Verdict: Taint, Reason: "cut \ufffd"},

		"\ufeff{\r\n \"verdict\": \"reject\", \"reason\": \"why\"}\r\n": {Verdict: Reject, Reason: "why"},
		`{"verdict":"taint","reason":"` + strings.Repeat("é", 300) + `"}`: {
			Verdict: Taint,
			Reason:  strings.Repeat("é", 256),
		},
		`{"verdict":"reject","reason":"` + strings.Repeat(". ", 120) + githubToken + `"}`: {
			Verdict: Reject,
			Reason:  "(redacted: text contains a GitHub token)",
		},
	} {
		scanner, directory := newScriptScanner(t, "cat response")
		directory.Write("response", output)
		assertResult(t, scanner.Scan(t.Context(), newCandidate("x")), expected)
	}
}

func TestScanFailures(t *testing.T) {
	for name, testCase := range map[string]struct {
		script string
		cause  error
	}{
		"exit status":           {script: allowScript + "; echo private >&2; exit 3", cause: errExitStatus},
		"malformed output":      {script: "echo private", cause: errMalformedOutput},
		"empty output":          {script: "", cause: errEmptyOutput},
		"timeout":               {script: "sleep 600 & sleep 600", cause: errTimeout},
		"timeout after verdict": {script: allowScript + "; exec sleep 600 >&- 2>&-", cause: errTimeout},
		"stdout limit":          {script: "yes", cause: errOutputLimit},
		"stderr limit":          {script: allowScript + "; yes >&2", cause: errOutputLimit},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scanner, _ := newScriptScanner(t, testCase.script)
			if errors.Is(testCase.cause, errTimeout) {
				scanner.Timeout = 100 * time.Millisecond
			}

			failClosed := scanner.Scan(t.Context(), newLargeCandidate())
			assertFailure(t, failClosed, Reject, testCase.cause)
			scanner.FailOpen = true
			failOpen := scanner.Scan(t.Context(), newLargeCandidate())
			assertFailure(t, failOpen, Taint, testCase.cause)

			for _, storedText := range []string{failOpen.Reason, scanner.Mark(failClosed).Summary} {
				if strings.Contains(storedText, "private") {
					t.Errorf("%q contains the scanner's output", storedText)
				}
			}
		})
	}
}

func TestScanWithMissingProgram(t *testing.T) {
	for _, program := range []string{testrepo.New(t).Join("absent"), "dent8-absent"} {
		scanner := &Scanner{Argv: []string{program}, FailOpen: true}
		result := scanner.Scan(t.Context(), newCandidate("x"))
		assertFailure(t, result, Taint, errStart)
		if strings.Contains(result.Reason, "absent") {
			t.Errorf("reason %q contains the program's path", result.Reason)
		}
	}
}

func TestFailureReasonEndsWithStderr(t *testing.T) {
	scanner, _ := newScriptScanner(t, `yes noise | head -n 500 >&2; echo "no API key" >&2; exit 1`)
	reason := scanner.Scan(t.Context(), newCandidate("x")).Reason
	if !strings.HasSuffix(reason, "noise no API key") || utf8.RuneCountInString(reason) != maxReasonRunes {
		t.Errorf("reason = %q, expected %d characters that end with stderr", reason, maxReasonRunes)
	}

	scanner, _ = newScriptScanner(t, "echo "+githubToken+" >&2; exit 1")
	reason = scanner.Scan(t.Context(), newCandidate("x")).Reason
	if strings.Contains(reason, githubToken) || !strings.HasSuffix(reason, redactCredential(githubToken)) {
		t.Errorf("reason = %q, expected redacted stderr", reason)
	}
}

func TestInterruptRejectsDespiteFailOpen(t *testing.T) {
	scanner, _ := newScriptScanner(t, "sleep 600")
	scanner.FailOpen = true
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()

	assertFailure(t, scanner.Scan(ctx, newCandidate("x")), Reject, errInterrupted)
}

func TestScanDoesNotWaitForOpenPipes(t *testing.T) {
	for name, script := range map[string]string{
		"unread stdin":    allowScript,
		"running child":   "exec 3<&0; sleep 600 <&3 & " + allowScript,
		"output at limit": allowScript + `; yes ' ' | head -c $((1048576 - 20))`,
		// The child starts a new session, so it outlives the scanner until the test removes scan.sh.
		"detached child": `command -v setsid >/dev/null && {
			exec 3<&0
			setsid sh -c ': >started; while [ -e scan.sh ]; do sleep 0.1; done' <&3 &
			until [ -e started ]; do :; done
		}; ` + allowScript,
	} {
		t.Run(name, func(t *testing.T) {
			scanner, directory := newScriptScanner(t, script)
			assertResult(t, scanner.Scan(t.Context(), newLargeCandidate()), Result{Verdict: Allow})
			testrepo.RequireNoError(t, os.Remove(directory.Join("scan.sh")))
		})
	}
}

func TestMarkSanitizesReason(t *testing.T) {
	directory := testrepo.New(t)
	scanner := &Scanner{
		Argv: []string{directory.Join("../opt/guard"), "--token=hidden"},
		Dir:  directory.Path,
		Env:  directory.Env,
	}
	paths := directory.Join("rules") + ", " + directory.Join("../opt/more") + ", " + directory.Join("../home/mine")

	for reason, summary := range map[string]string{
		"suspicious": "suspicious",
		"":           "no reason given",
		"\xff":       "\ufffd",
		githubToken:  "(redacted: text contains a GitHub token)",
		paths:        "rules, more, ~" + string(os.PathSeparator) + "mine",
	} {
		expected := Evidence{Kind: "ToolOutput", Locator: "content-check:guard", Summary: summary}
		mark := scanner.Mark(Result{Verdict: Taint, Reason: reason})
		if mark != expected || !utf8.ValidString(mark.Summary) {
			t.Errorf("mark for %q = %+v, expected %+v", reason, mark, expected)
		}
	}
}

// BenchmarkScan alternates between a scan and a direct run of the same script, and reports the ratio of the medians.
func BenchmarkScan(b *testing.B) {
	scanner, directory := newScriptScanner(b, allowScript)
	var spawnTimes, scanTimes []time.Duration
	for b.Loop() {
		start := time.Now()
		directory.Run("{}", scanner.Argv[0], scanner.Argv[1:]...)
		spawnTimes = append(spawnTimes, time.Since(start))

		start = time.Now()
		scanner.Scan(b.Context(), newCandidate("x"))
		scanTimes = append(scanTimes, time.Since(start))
	}

	slices.Sort(spawnTimes)
	slices.Sort(scanTimes)
	median := len(scanTimes) / 2
	b.ReportMetric(float64(scanTimes[median])/float64(spawnTimes[median]), "spawns/scan")
}
