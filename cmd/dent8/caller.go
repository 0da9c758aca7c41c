package main

import (
	"context"
	"os"
	"sync"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/result"
	"dent8/internal/environ"
)

// isAgentEnvironment reports whether an environment variable of a coding agent is set.
func (a *app) isAgentEnvironment() bool {
	return a.env.AgentVariable() != ""
}

// isCallerPerson reports whether stdin and stderr are terminals and no agent variable is set.
func (a *app) isCallerPerson() bool {
	return terminal.IsTerminal(a.stdin) && terminal.IsTerminal(a.stderr) && !a.isAgentEnvironment()
}

// isInteractive reports whether the caller is a person and stdout is not redirected.
func (a *app) isInteractive() bool {
	return a.isCallerPerson() && terminal.IsTerminal(a.stdout)
}

func (a *app) newPrompter(ctx context.Context) terminal.Prompter {
	return terminal.Prompter{Ctx: ctx, Out: a.stderr}
}

// newFirewallOptions returns the options for a command other than a server. They allow prompts only at a terminal.
func (a *app) newFirewallOptions(ctx context.Context) firewall.Options {
	options := firewall.Options{
		Dir:      a.directory,
		Env:      a.env,
		As:       a.identityName,
		Warn:     a.printWarning,
		Progress: a.reportProgress,
	}
	if a.directory != "" {
		options.Env = a.env.Without("GIT_PREFIX") // printed paths are relative to -C, even in a git hook
	}

	prompter := a.newPrompter(ctx)
	canPromptForPassphrase := terminal.IsTerminal(a.stderr) && !a.isAgentEnvironment() // stdin may be a pipe of proposals
	if canPromptForPassphrase {
		options.Passphrase = prompter.ReadPassphrase

		// gpg-agent prompts for its passphrase on GPG_TTY.
		device, err := os.Readlink("/dev/fd/2")
		if err == nil && a.env.Get("GPG_TTY") == "" {
			options.Env = environ.Env(options.Env).With("GPG_TTY=" + device)
		}
	}

	if a.isCallerPerson() {
		options.Caller = firewall.Person
		options.NewPassphrase = prompter.ReadNewPassphrase
		options.Confirm = func(question string, changes []result.Change) bool {
			for _, change := range changes {
				a.printStderr(change)
			}
			a.printStderr(question)
			return prompter.Confirm("Go ahead?")
		}
	}
	return options
}

// newServerOptions returns the options for a server: the caller is an agent, there are no prompts, and each distinct
// warning is printed once per process.
func (a *app) newServerOptions() firewall.Options {
	var printedWarnings sync.Map
	warnOnce := func(message string) {
		_, isRepeated := printedWarnings.LoadOrStore(message, true)
		if !isRepeated {
			a.printWarning(message)
		}
	}
	return firewall.Options{Dir: a.directory, Env: a.env, Caller: firewall.Agent, As: a.identityName, Warn: warnOnce}
}
