// Package doctor checks a clone and its environment, and suggests a fix for each problem.
//
// It changes nothing, prompts for no passphrase, and waits at most five seconds for a remote. It trusts the index, so
// it does not replace the audit of `dent8 verify`.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"dent8/firewall"
	"dent8/firewall/result"
	"dent8/hooks"
	"dent8/internal/environ"
	"dent8/internal/errcode"
)

// A Verdict is the severity of a check's result. Only [Problem] fails the run.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Note    Verdict = "note"    // an optional feature is not configured
	Warning Verdict = "warning" // the setup works, but has a risk
	Problem Verdict = "problem" // a configured feature does not work
)

// A Check is the result of one check.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	Fix     string  `json:"fix,omitempty"`
}

// A Result contains all checks, and the numbers of problems and warnings.
type Result struct {
	result.Header
	OK           bool    `json:"ok"`
	Summary      string  `json:"summary"`
	ProblemCount int     `json:"problems"`
	WarningCount int     `json:"warnings"`
	Checks       []Check `json:"checks"`
}

// A HookLister returns the state of every hook and MCP entry.
type HookLister func(context.Context, *firewall.Firewall) ([]hooks.Entry, error)

// A diagnosticRun collects the checks of one call of [Run].
type diagnosticRun struct {
	env environ.Env
	// fw is nil until the firewall is open.
	fw     *firewall.Firewall
	checks []Check
}

// Run performs every check that is possible in the directory of options.
func Run(ctx context.Context, options firewall.Options, listHooks HookLister) *Result {
	run := &diagnosticRun{env: options.Env}
	options.Passphrase = nil
	options.Warn = run.addWarning

	if run.checkGit(ctx) && run.openFirewall(options) {
		run.checkConfig()
		run.checkClone(ctx)
		run.checkScanners(ctx)
		run.checkHooks(ctx, listHooks)
	}
	return newResult(run.checks)
}

func newResult(checks []Check) *Result {
	diagnosis := &Result{Header: result.NewHeader("doctor"), Checks: checks}
	for _, check := range checks {
		switch check.Verdict {
		case Problem:
			diagnosis.ProblemCount++
		case Warning:
			diagnosis.WarningCount++
		}
	}

	diagnosis.Summary = fmt.Sprintf("%d problem(s), %d warning(s)", diagnosis.ProblemCount, diagnosis.WarningCount)
	diagnosis.OK = diagnosis.ProblemCount == 0
	if !diagnosis.OK {
		diagnosis.Status = errcode.StatusIntegrityIssues
	}
	return diagnosis
}

func (r *diagnosticRun) addCheck(name string, verdict Verdict, message, fix string) {
	r.checks = append(r.checks, Check{Name: name, Verdict: verdict, Message: message, Fix: fix})
}

// addError adds a problem for err. Its fix is the hint of err, or defaultFix if there is none.
func (r *diagnosticRun) addError(name string, err error, defaultFix string) {
	failure := result.NewFailure("doctor", err)
	r.addCheck(name, Problem, failure.Message, cmp.Or(failure.Hint, defaultFix))
}

// addWarning adds a warning of the firewall, which describes a repair that was made only in memory.
func (r *diagnosticRun) addWarning(message string) {
	// The warnings of firewall.Open are config problems, which checkConfig lists.
	if r.fw != nil {
		r.addCheck("log", Warning, message, "run `dent8 verify`, which repairs what it can")
	}
}

// checkGit checks the version of git, and reports whether git can be run.
func (r *diagnosticRun) checkGit(ctx context.Context) bool {
	const (
		minMajor = 2
		minMinor = 31
	)
	fix := fmt.Sprintf("install git %d.%d or later", minMajor, minMinor)

	cmd := exec.CommandContext(ctx, "git", "version")
	cmd.Env = r.env
	output, err := cmd.Output()
	if err != nil {
		r.addError("git", err, fix)
		return false
	}

	var major, minor int
	version := strings.TrimSpace(string(output))
	_, err = fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	isTooOld := major < minMajor || major == minMajor && minor < minMinor
	if err == nil && isTooOld {
		r.addCheck("git", Problem, version+" is too old", fix)
	} else {
		r.addCheck("git", OK, version, "")
	}
	return true
}

// openFirewall sets r.fw, and reports whether that succeeded.
func (r *diagnosticRun) openFirewall(options firewall.Options) bool {
	fw, err := firewall.Open(options)
	if errcode.Is(err, errcode.NotInitialized) {
		r.addCheck("log", Note, err.Error(), errcode.From(err).Hint)
		return false
	}
	if err != nil {
		r.addError("config", err, "fix the file or setting in the message, and run `dent8 doctor` again")
		return false
	}

	r.fw = fw
	return true
}

func (r *diagnosticRun) checkScanners(ctx context.Context) {
	programs, err := r.fw.Auditor.TestScanners(ctx)
	switch {
	case err != nil:
		r.addError("scanner", err,
			"fix or remove [scanner] in your config, or DENT8_CONTENT_CHECK; see docs/scanners.md")
	case len(programs) == 0:
		r.addCheck("scanner", Note, "none is configured, so the content of facts is not scanned",
			"see docs/scanners.md")
	default:
		r.addCheck("scanner", OK, strings.Join(programs, " and ")+" responded", "")
	}
}
