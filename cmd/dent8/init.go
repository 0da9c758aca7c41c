package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/config"
	"dent8/firewall/instructions"
	"dent8/firewall/setup"
	"dent8/hooks"
	"dent8/internal/primitive"
)

type initResult struct {
	*setup.Result
	// WorkTree is the directory to which the paths of files and hooks are relative.
	WorkTree string        `json:"work_tree,omitempty"`
	Hooks    []hooks.Entry `json:"hooks"`
	// Instructions is nil if the work tree has no instruction files.
	Instructions *lintOverview `json:"instructions,omitempty"`
}

func newInitCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Join this repository's fact log, or create one",
		Long: `Join the log that .dent8/config.toml pins, or the remote's log. If there is none,
create one: generate or reuse your issuer key and your own key, outside the
checkout, and write the default policy. Running the command again changes nothing.`,
		Example: `  dent8 init --agent claude-code --agent codex
  dent8 init --rejoin                    # after the team has migrated to a new log
  dent8 init --refound --drop 3f9a1c07   # omit a leaked secret from the new log`,
		Args: cobra.NoArgs,
	}

	var options firewall.InitOptions
	addKeyFlags(cmd, &options.KeyOptions)
	flags := cmd.Flags()
	flags.StringVar(&options.Source, "source", primitive.SourceHuman, "`SOURCE` that you write as")
	flags.StringVar(&options.IssuerKey, "issuer-key", "", "`FILE` of the founder key (default: your own issuer key)")
	flags.BoolVar(&options.Rejoin, "rejoin", false, "switch this clone to the team's log, keeping a backup")
	flags.BoolVar(&options.Refound, "refound", false, "migrate trust, bars and open facts to a new log")
	flags.StringArrayVar(&options.Drop, "drop", nil, "with --refound, omit the `FACT` with this ID (repeatable)")
	skipPrompts := flags.BoolP("yes", "y", false, "prompt only for passphrases")

	var targets hookTargets
	addAgentFlag(cmd, &targets.agents)

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*initResult, error) {
		if !*skipPrompts {
			options.OfferGitKey = a.newGitKeyPrompt(ctx)
		}
		return a.initializeClone(ctx, fw, options, targets)
	}
	cmd.RunE = a.newRunFunc(run, printInitResult)
	return cmd
}

// initializeClone creates or joins the log, and then installs the hooks of targets.
func (a *app) initializeClone(
	ctx context.Context, fw *firewall.Firewall, options firewall.InitOptions, targets hookTargets,
) (*initResult, error) {
	// Reject an unknown --agent before anything is written.
	if _, err := a.newInstallers(fw, targets); err != nil {
		return nil, err
	}

	initialized, err := fw.Init(ctx, options)
	if err != nil {
		return nil, err
	}
	if initialized.Action == setup.ActionFounded {
		initialized.Next = append(initialized.Next, a.listImportSteps(ctx, fw)...)
	}

	entries, err := a.runInstallers(ctx, fw, targets, hooks.Installer.Install)
	return &initResult{
		Result:       initialized,
		WorkTree:     fw.Workspace.Repo.WorkTree,
		Hooks:        entries,
		Instructions: a.newLintOverview(ctx, fw),
	}, err
}

// listImportSteps suggests commands that import the repository's existing memory. It ignores errors, because they
// only cause a suggestion to be omitted.
func (a *app) listImportSteps(ctx context.Context, fw *firewall.Firewall) []string {
	const rustLogPath = config.Dir + "/memory.jsonl"
	ws := fw.Workspace
	var steps []string

	_, hasRustLog, _ := config.ResolveManagedPath(ws.Repo.WorkTree, rustLogPath)
	if hasRustLog {
		command := "dent8 import " + ws.FormatPathArgument(rustLogPath) + a.getHumanFlag()
		steps = append(steps, "import the Rust dent8's facts with `"+command+"`")
	}

	files, _ := instructions.Find(ctx, ws.Repo)
	if len(files) > 0 {
		command := "dent8 adopt --dry-run " + ws.FormatPathArgument(files[0].Path)
		steps = append(steps, "to move your rules into the log, start with `"+command+"`")
	}
	return steps
}

func printInitResult(p *terminal.Printer, initialized *initResult) {
	action := initialized.Action
	if action == setup.ActionKept {
		action = "this clone already has"
	}
	p.Line(terminal.Green.Apply(action), " the fact log ", initialized.Log.Short(), " on ", firewall.Ref)

	p.Line("  subject     ", initialized.Subject)
	if initialized.WorkTree != "" {
		p.Line("  files in    ", initialized.WorkTree)
	}
	if initialized.IssuerPath != "" {
		p.Line("  issuer key  ", initialized.IssuerPath, terminal.Dim.Apply("  (back it up: it is the root of trust)"))
	}
	if initialized.KeyPath != "" {
		p.Line("  your key    ", initialized.KeyPath, terminal.Dim.Apply("  ("+initialized.Source+")"))
	}
	if initialized.MigratedCount > 0 {
		p.Linef("  migrated    %d fact(s)", initialized.MigratedCount)
	}

	if len(initialized.Hooks) > 0 {
		printHookEntries(p, initialized.Hooks)
	}
	if initialized.Instructions != nil {
		printLintOverview(p, initialized.Instructions)
	}
	printNextSteps(p, initialized.Next)
}
