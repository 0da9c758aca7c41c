package doctor

import (
	"context"
	"fmt"
	"time"

	"dent8/firewall/audit"
	"dent8/firewall/config"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/query"
	"dent8/firewall/remote"
	"dent8/firewall/state"
	"dent8/internal/errcode"
	"dent8/internal/safetext"
)

const (
	remoteProbeTimeout = 5 * time.Second
	syncFix            = "run `dent8 sync`"
)

// checkClone checks the log, the remote, and everything that depends on the log.
func (r *diagnosticRun) checkClone(ctx context.Context) {
	probe, probeErr := r.fw.Syncer.ProbeRemote(ctx, remoteProbeTimeout)

	diagnostics := r.checkLog(ctx, probe)
	if diagnostics != nil {
		r.checkPin(ctx, diagnostics)
	}

	if probeErr != nil {
		r.addError("remote", probeErr, "see `git remote -v`")
	} else {
		r.checkRemote(probe, diagnostics)
	}

	if diagnostics != nil {
		r.checkIdentity(diagnostics)
		r.checkKeys(diagnostics)
		r.checkPack(diagnostics.Pack)
		r.checkInbox()
	}
}

// checkLog returns the diagnostics of the log, or nil if it is missing or unreadable.
func (r *diagnosticRun) checkLog(ctx context.Context, probe remote.Probe) *audit.Diagnostics {
	diagnostics, err := r.fw.Auditor.Diagnose(ctx, probe)
	if errcode.Is(err, errcode.NotInitialized) && r.fw.Workspace.Config.Log == "" {
		r.addCheck("log", Note, err.Error(), "run `dent8 init`")
		return nil
	}
	if err != nil {
		r.addError("log", err, "run `dent8 verify`")
		return nil
	}

	findings := diagnostics.Findings
	if len(findings) > 0 {
		const fix = "`dent8 verify` lists them; after reviewing them, an issuer clears them with " +
			"`dent8 verify --acknowledge COMMIT`"
		r.addCheck("log", Problem, fmt.Sprintf("%d finding(s); the first is %s", len(findings), findings[0]), fix)
	} else {
		r.addCheck("log", OK, fmt.Sprintf("%s, %d commit(s)", diagnostics.Log.Short(), diagnostics.Commits), "")
	}
	return diagnostics
}

func (r *diagnosticRun) checkPin(ctx context.Context, diagnostics *audit.Diagnostics) {
	ws := r.fw.Workspace

	// A config that is missing from HEAD or invalid pins nothing.
	committed, _, _ := config.LoadAtCommit(ctx, ws.Repo, "HEAD")
	isCommitted := committed.Log == ws.Config.Log && committed.Checkpoint == ws.Config.Checkpoint

	switch {
	case diagnostics.PinErr != nil:
		r.addError("pin", diagnostics.PinErr, syncFix)
	case diagnostics.CheckpointErr != nil:
		r.addError("pin", diagnostics.CheckpointErr, syncFix)
	case ws.Config.Log == "":
		r.addCheck("pin", Warning, "this checkout pins no log, so a new clone would trust any",
			"run `dent8 init`, and commit "+config.TrackedPath)
	case !isCommitted:
		r.addCheck("pin", Warning, "the pin or the checkpoint is not committed, so it protects no other clone",
			"git add "+ws.FormatPathArgument(config.Dir)+" && git commit")
	default:
		r.addCheck("pin", OK, config.TrackedPath+" pins this log", "")
	}
}

// checkRemote adds the checks "remote" and "unpushed". diagnostics is nil if the clone has no readable log.
func (r *diagnosticRun) checkRemote(probe remote.Probe, diagnostics *audit.Diagnostics) {
	hasLog := diagnostics != nil

	switch {
	case probe.Remote == "":
		r.addCheck("remote", Note, "none is configured, so facts stay in this clone",
			"to share them, `git remote add origin URL` and `dent8 sync`")
		return
	case !probe.HasResponded:
		message := fmt.Sprintf("%s returned an error, or did not respond in %s", probe.Remote, remoteProbeTimeout)
		r.addCheck("remote", Warning, message, "see why with `git ls-remote "+safetext.QuoteShell(probe.Remote)+"`")
	case hasLog && diagnostics.RemoteErr != nil:
		r.addError("remote", diagnostics.RemoteErr, syncFix)
		return
	case probe.Tip == "":
		r.addCheck("remote", OK, probe.Remote+" responds, and has no log yet", "")
	case hasLog && diagnostics.IsBehind:
		r.addCheck("remote", Note, probe.Remote+" has commits that this clone has not fetched", syncFix)
	default:
		r.addCheck("remote", OK, probe.Remote+" responds, and has a log", "")
	}

	if hasLog {
		r.checkUnpushed(diagnostics.Unpushed)
	}
}

func (r *diagnosticRun) checkUnpushed(commitCount int) {
	if commitCount > 0 {
		message := fmt.Sprintf("%d commit(s) of facts are only in this clone", commitCount)
		r.addCheck("unpushed", Warning, message, syncFix)
		return
	}
	r.addCheck("unpushed", OK, "nothing", "")
}

func (r *diagnosticRun) checkPack(built *query.ContextResult) {
	if built.Omitted.Budget > 0 {
		message := fmt.Sprintf("%d fact(s) fit the budget of %d characters, and agents do not receive the other %d",
			built.Count, r.fw.Workspace.Budget(), built.Omitted.Budget)
		const fix = "retract what is outdated in `dent8 review`, or raise budget in " + config.TrackedPath +
			" if your agents accept a longer pack"
		r.addCheck("pack", Warning, message, fix)
	} else {
		r.addCheck("pack", OK, fmt.Sprintf("%d fact(s), within the budget", built.Count), "")
	}

	if built.Omitted.Quarantined > 0 {
		message := fmt.Sprintf("%d fact(s) are quarantined: the scanner has rejected them, or has not scanned them yet",
			built.Omitted.Quarantined)
		r.addCheck("pack", Warning, message, "run `dent8 scan`, then `dent8 review`")
	}
}

func (r *diagnosticRun) checkInbox() {
	entries, err := inbox.List(state.ForRepo(r.fw.Workspace.Repo))
	if err != nil {
		r.addError("inbox", err, "fix or delete that line")
		return
	}

	if len(entries) > 0 {
		message := fmt.Sprintf("%d rejected proposal(s) need review", len(entries))
		r.addCheck("inbox", Note, message, "run `dent8 review`")
	}
}
