package workspace_test

import (
	"testing"

	"dent8/firewall/config"
	"dent8/firewall/internal/testclone"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func openWorkspace(directory *testrepo.Dir, options workspace.Options) *workspace.Workspace {
	directory.T.Helper()
	options.Dir = directory.Join(options.Dir)
	options.Env = directory.Env.With(options.Env...)
	ws, err := workspace.Open(options)
	testrepo.RequireNoError(directory.T, err)
	return ws
}

func TestOpenRequiresRepository(t *testing.T) {
	directory := testrepo.New(t)
	_, err := workspace.Open(workspace.Options{Dir: directory.Path, Env: directory.Env})
	testclone.RequireErrorCode(t, err, errcode.NotInitialized)
}

func TestResolveCallerNeverAddsPrivilege(t *testing.T) {
	repo := testrepo.NewRepo(t)
	for name, test := range map[string]struct {
		caller   workspace.Caller
		env      []string
		origin   workspace.Origin
		expected workspace.Caller
	}{
		"person":        {caller: workspace.Person, expected: workspace.Person},
		"imported file": {caller: workspace.Person, origin: workspace.OriginFile, expected: workspace.Script},
		"queue":         {caller: workspace.Person, origin: workspace.OriginAgent, expected: workspace.Agent},
		"agent's file":  {caller: workspace.Agent, origin: workspace.OriginFile, expected: workspace.Agent},
		"agent's shell": {caller: workspace.Person, env: []string{"CODEX_THREAD_ID=1"}, expected: workspace.Script},
	} {
		ws := openWorkspace(repo, workspace.Options{Caller: test.caller, Env: test.env})
		if actual := ws.ResolveCaller(test.origin); actual != test.expected {
			t.Errorf("%s: got caller %d, expected %d", name, actual, test.expected)
		}
	}
}

func TestLinkedWorkTreeUsesMainConfig(t *testing.T) {
	repo := testrepo.NewRepo(t)
	repo.Commit("Start")
	repo.Git("worktree", "add", "-q", "../linked")
	repo.Write(config.TrackedPath, "subject = \"repo:main\"\n")

	linked, err := openWorkspace(repo, workspace.Options{}).OpenWorkTree(repo.Join("../linked"))
	testrepo.RequireNoError(t, err)
	if actual := linked.Subject(); actual != "repo:main" {
		t.Errorf("got subject %q, expected repo:main", actual)
	}
}

func TestUnknownConfigKeyWarnsOnce(t *testing.T) {
	repo := testrepo.NewRepo(t)
	repo.Write(config.TrackedPath, "future_key = 1\n")
	warningCount := 0

	ws := openWorkspace(repo, workspace.Options{Warn: func(string) { warningCount++ }})
	_, err := ws.OpenWorkTree(repo.Join(config.Dir))
	testrepo.RequireNoError(t, err)
	if warningCount != 1 {
		t.Errorf("got %d warnings, expected 1", warningCount)
	}
}

func TestFormatPathArgumentIsRelativeToDirectory(t *testing.T) {
	repo := testrepo.NewRepo(t)
	repo.Write("src/main.go", "")
	ws := openWorkspace(repo, workspace.Options{Dir: "src"})

	for rootPath, expected := range map[string]string{
		"src/main.go": "main.go",
		"README.md":   "../README.md",
		"src/-rf":     "./-rf",
		"src/a b":     "'a b'",
	} {
		if actual := ws.FormatPathArgument(rootPath); actual != expected {
			t.Errorf("%s: got %s, expected %s", rootPath, actual, expected)
		}
	}
}
