package agent

import (
	"path/filepath"
	"slices"

	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/agenthost"
	"dent8/internal/fsutil"
)

// locateRepository returns the dent8 repository that the call concerns, and the absolute path of a directory in it. It
// returns nil if there is none.
func (h Hook) locateRepository(payload agenthost.Payload) (repo *gitstore.Repo, directory string) {
	for _, candidate := range h.listCandidateDirectories(payload) {
		repo, err := gitstore.Open(candidate, h.Env)
		if err != nil || !isDent8WorkTree(repo) {
			continue
		}

		directory, err := filepath.Abs(candidate)
		if err != nil {
			return repo, repo.WorkTree
		}
		return repo, directory
	}
	return nil, ""
}

// listCandidateDirectories returns the directories in which to look for the repository, in order of precedence.
func (h Hook) listCandidateDirectories(payload agenthost.Payload) []string {
	if h.Dir != "" {
		return []string{h.Dir}
	}

	directories := payload.Directories()
	hasExistingDirectory := slices.ContainsFunc(directories, fsutil.Exists)

	// The agent may have changed to a directory outside the project.
	for _, variable := range agenthost.ProjectVariables() {
		if directory := h.Env.Get(variable); directory != "" {
			directories = append(directories, directory)
		}
	}

	// A host may report a tool call's own directory as cwd and run the hook in the project, as Codex does. Such a
	// call may still use the project's files.
	if h.Subcommand == agenthost.Guard || h.Subcommand == agenthost.Tool || !hasExistingDirectory {
		directories = append(directories, ".")
	}
	return directories
}

// isDent8WorkTree reports whether repo has a work tree, and either a tracked config or a log.
func isDent8WorkTree(repo *gitstore.Repo) bool {
	if repo.WorkTree == "" {
		return false
	}
	return fsutil.Exists(filepath.Join(repo.WorkTree, config.TrackedPath)) ||
		fsutil.Exists(state.ForRepo(repo).Path(state.Log))
}
