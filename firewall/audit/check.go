package audit

import (
	"context"

	"dent8/firewall/audit/change"
	"dent8/firewall/audit/lint"
	"dent8/firewall/config"
	"dent8/firewall/instructions/rules"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/workspace"
	"dent8/internal/environ"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// CheckOptions select what to check. The zero value selects the tracked files as they are on disk.
type CheckOptions struct {
	// Staged checks what a commit would change now. Under a manual `pre-commit run`, it checks all tracked files.
	Staged bool
	// Base checks what HEAD has changed since that revision, under the config of that revision.
	Base string
	// AcceptPin applies the config of the change instead of that of Base, if it pins this log.
	AcceptPin string
	// Fetch first fetches the log that the config names.
	Fetch bool
}

// A checkRun is the state of one call to [Auditor.Check].
type checkRun struct {
	// ws has the effective config, which with options.Base may differ from that of the work tree.
	ws      *workspace.Workspace
	filter  *quarantine.Filter
	options CheckOptions
	change  *change.Change
	// references is nil unless the change can break a reference.
	references *lint.Change

	// proposedConfig is the config after the change.
	proposedConfig config.Tracked
	// isHook is true if the caller requested options.Staged, as the commit hooks do.
	isHook bool
	// introducesPin is true if the change adds the repository's first pin.
	introducesPin bool
	blocks        []managedBlock
	// preexistingDriftCount is the number of drifted facts that the change did not cause.
	preexistingDriftCount int
}

// Check validates a change for a git hook or CI. It fails on tampering, a rollback, a missing log, a private key, a
// tracked queue, a hand-edited managed block, and on what fail_on lists. Everything else is a warning, so that an
// agent's ordinary write cannot fail a team's CI.
//
// Unlike [Auditor.Verify] it relies on the index. It needs no key and writes no event.
func (a *Auditor) Check(ctx context.Context, options CheckOptions) (*CheckResult, error) {
	isHook := options.Staged
	if isHook && options.Base == "" && isManualPreCommitRun(a.ws.Env) {
		options.Staged = false
	}

	checked, err := a.openChange(ctx, options)
	if err != nil {
		return nil, err
	}
	defer checked.Close()

	run := &checkRun{ws: a.ws, filter: a.filter, options: options, change: checked, isHook: isHook}
	defer func() { run.references.Close() }()

	var findings []CheckFinding
	for _, step := range []func(context.Context) ([]CheckFinding, error){
		run.selectEffectiveConfig,
		run.findConfigProblems,
		run.findTrackedQueues,
		run.checkFiles,
		run.checkFileReferences,
		run.checkLog,
	} {
		stepFindings, err := step(ctx)
		if err != nil {
			return nil, err
		}
		findings = append(findings, stepFindings...)
	}
	return newCheckResult(findings, run.preexistingDriftCount), nil
}

// isManualPreCommitRun reports whether this process runs under `pre-commit run`, and not under a commit or a push.
// pre-commit does not tell a hook about --all-files.
func isManualPreCommitRun(env environ.Env) bool {
	isGitHook := env.Get("GIT_INDEX_FILE") != "" || env.Get("PRE_COMMIT_REMOTE_NAME") != ""
	return env.Get("PRE_COMMIT") != "" && !isGitHook
}

func (a *Auditor) openChange(ctx context.Context, options CheckOptions) (*change.Change, error) {
	switch {
	case options.Staged && options.Base != "":
		return nil, errcode.Errorf(errcode.InvalidArgument, "--staged and --base are mutually exclusive")
	case options.AcceptPin != "" && (options.Base == "" || !primitive.IsCommitID(options.AcceptPin)):
		return nil, errcode.Errorf(errcode.InvalidArgument, "--accept-pin requires a full log ID and --base")
	case options.Base != "":
		return change.OpenSince(ctx, a.ws.Repo, options.Base)
	case a.ws.Repo.WorkTree == "":
		return nil, errcode.Errorf(errcode.InvalidArgument, "a bare repository has no files to check").
			WithHint("give --base REV, or run `dent8 verify`")
	case options.Staged:
		return change.OpenStaged(ctx, a.ws.Repo)
	}
	return change.OpenTracked(ctx, a.ws.Repo, rules.IsFile, privateKeyMarker, managedBlockMarker)
}
