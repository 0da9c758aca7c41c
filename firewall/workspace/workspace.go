// Package workspace provides what every operation needs to know about its surroundings: the repository, the tracked
// config, the clone's state directory, the clock, the caller, and where warnings go.
//
// Opening a workspace reads the config once. It takes no lock and does not require a log.
package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/environ"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// Options configure [Open]. The zero value describes a script in the current directory.
type Options struct {
	// Dir is any directory of the repository.
	Dir string
	// Env is the environment. Nil means that of the process.
	Env    environ.Env
	Caller Caller
	// IsInteractive is true if git may prompt for credentials.
	IsInteractive bool
	// Clock defaults to [time.Now].
	Clock func() time.Time
	// Warn and Progress may be nil.
	Warn     func(message string)
	Progress func(message string)
}

// A Workspace is one work tree of a repository, or a bare repository, as one caller uses it.
type Workspace struct {
	// Dir is the absolute directory against which the user's relative paths are resolved.
	Dir    string
	Env    environ.Env
	Repo   *gitstore.Repo
	State  state.Dir
	Config config.Tracked
	// Caller is never [Person] if Env shows an agent.
	Caller Caller
	// IsInteractive is true if git may prompt for credentials.
	IsInteractive bool

	clock    func() time.Time
	reporter *reporter
}

// Open finds the repository that contains options.Dir and reads its tracked config.
func Open(options Options) (*Workspace, error) {
	directory, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}

	w := &Workspace{
		Dir:           directory,
		Env:           options.Env,
		Caller:        options.Caller,
		IsInteractive: options.IsInteractive,
		clock:         options.Clock,
		reporter:      &reporter{warn: options.Warn, progress: options.Progress},
	}
	if w.Env == nil {
		w.Env = os.Environ()
	}
	if w.clock == nil {
		w.clock = time.Now
	}
	if w.Caller == Person && w.IsAgentEnvironment() {
		w.Caller = Script
	}
	return w, w.openRepository()
}

// refPrefix is the common prefix of the log, tracking and backup refs.
const refPrefix = "refs/dent8"

func (w *Workspace) openRepository() error {
	repo, err := gitstore.Open(w.Dir, w.Env)
	if errors.Is(err, gitstore.ErrNoRepository) {
		return errcode.Errorf(errcode.NotInitialized, "%s is not in a git repository", w.Dir).
			WithHint("run `git init`, then `dent8 init`")
	}
	if err != nil {
		return err
	}

	repo.CachedRefPrefix = refPrefix
	w.Repo = repo
	w.State = state.ForRepo(repo)
	if err := w.LoadConfig(); err != nil {
		return err
	}
	w.warnOfConfigProblems()
	return nil
}

// OpenWorkTree returns the workspace of another work tree of the same repository, for the same caller.
func (w *Workspace) OpenWorkTree(workTree string) (*Workspace, error) {
	if workTree == w.Repo.WorkTree {
		return w, nil
	}

	other := &Workspace{
		Dir:           workTree,
		Env:           w.Env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"),
		Caller:        w.Caller,
		IsInteractive: w.IsInteractive,
		clock:         w.clock,
		reporter:      w.reporter,
	}
	return other, other.openRepository()
}

// Now returns the current time according to the workspace's clock.
func (w *Workspace) Now() primitive.Time { return primitive.TimeOf(w.clock()) }
