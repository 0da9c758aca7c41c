//go:build unix

package gitea

import (
	"net/http"
	"testing"

	"dent8/internal/testrepo"
)

const configPath = ".dent8/config.toml"

// TestGitea runs its cases in order on one repository, because each push to the server takes seconds.
func TestGitea(t *testing.T) {
	s := startServer(t)
	s.callAPI(t, "owner", http.MethodPost, "admin/users", map[string]any{
		"username": "reader", "password": password, "email": "reader@example.test", "must_change_password": false,
	})
	s.callAPI(t, "owner", http.MethodPost, "user/repos", map[string]any{"name": "app"})

	founder := testrepo.NewRepo(t)
	founder.Git("remote", "add", "origin", s.formatURL("owner", "owner/app.git"))
	founder.RunDent8("init")
	founder.RunDent8("assert", "repo:app", "note", "shared", "--as", "human")
	founder.RunDent8("sync")
	founder.RunDent8("checkpoint")
	founder.Commit("Pin the log")
	founder.Git("push", "-q", "origin", "main")

	t.Run("fork and read-only user", func(t *testing.T) {
		s.callAPI(t, "reader", http.MethodPost, "repos/owner/app/forks", map[string]any{})
		clone := s.cloneRepo(t, "reader", "reader/app.git")
		clone.Git("remote", "add", "upstream", s.formatURL("reader", "owner/app.git"))
		clone.RunJSON("init").AssertFields(testrepo.Fields{"action": "joined", "remote": "upstream"})

		clone.RunDent8("assert", "repo:app", "note", "local")
		clone.RunJSON("sync").AssertFields(testrepo.Fields{"read_only": true, "pushed": 0}).AssertNotContains(password)
		clone.RequireErrorCode("store-unavailable", "push").AssertNotContains(password)
		clone.AssertPackValues("shared", "local")
		clone.RunDent8("check", "--staged")
	})

	t.Run("protected branch", func(t *testing.T) {
		const rulesPath = "repos/owner/app/branch_protections"
		clone := s.cloneRepo(t, "owner", "owner/app.git")
		clone.RunDent8("fetch")
		clone.RunDent8("assert", "repo:app", "note", "new") // Gitea checks only the commits that it does not have
		clone.Write(configPath, clone.Read(configPath)+"remote_ref = \"refs/heads/dent8/facts\"\n")

		s.callAPI(t, "owner", http.MethodPost, rulesPath, map[string]any{
			"rule_name": "dent8/*", "enable_push": true, "require_signed_commits": true,
		})
		clone.RequireErrorCode("store-unavailable", "sync", "--restore")

		s.callAPI(t, "owner", http.MethodPatch, rulesPath+"/dent8%2F*", map[string]any{"require_signed_commits": false})
		clone.RunDent8("sync", "--restore")
		const rewindRefspec = "+refs/dent8/facts~1:refs/heads/dent8/facts"
		clone.Exec("", "git", "push", "origin", rewindRefspec).RequireExitCode(1)
		clone.RunJSON("sync").AssertFields(testrepo.Fields{"fetched": 0, "pushed": 0})
	})
}
