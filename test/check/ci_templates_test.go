package check_test

import (
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"dent8/internal/testrepo"
)

const workflowPath = ".github/workflows/dent8.yml"

func TestWorkflowInstallAndUninstall(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.RunDent8("hooks", "install", "--github").AssertContains("DENT8_REPOSITORY")
	repo.RunJSON("hooks", "install", "--github").AssertFields(testrepo.Fields{"hooks.0.changed": false})
	generated := repo.Read(workflowPath)

	// A workflow that the user edited is neither overwritten nor deleted.
	repo.Write(workflowPath, generated+"# mine\n")
	repo.RunDent8("hooks", "install", "--github")
	result := repo.RunJSON("hooks", "uninstall", "--github")
	result.AssertFields(testrepo.Fields{"hooks.0.state": "installed", "hooks.0.changed": false})
	if result.Field("hooks.0.note") == "" {
		t.Error("uninstall has no note for the edited workflow")
	}
	assertEqual(t, repo.Read(workflowPath), generated+"# mine\n")

	repo.Write(workflowPath, strings.ReplaceAll(generated, "\n", "\r\n"))
	repo.RunDent8("hooks", "uninstall", "--github")
	if _, err := os.Stat(repo.Join(".github")); err == nil {
		t.Error(".github exists after uninstall")
	}
}

func TestWorkflowContainsLiteralSource(t *testing.T) {
	t.Parallel()
	const sourceURL = "https://git.example.test/dent8.git"
	repo := newProject(t)
	installArgs := []string{"hooks", "install", "--github"}
	repo.RunJSON(append(installArgs, "--source-url", sourceURL, "--source-ref", "v1")...)
	repo.RunJSON(append(installArgs, "--source-ref", "1e10")...).AssertFields(testrepo.Fields{"hooks.0.changed": true})
	repo.RunJSON(installArgs...).AssertFields(testrepo.Fields{"hooks.0.changed": false})
	for _, invalidURL := range []string{"https://user:token@git.example.test/a", "${{secrets.KEY}}", "a\nb: c"} {
		repo.RequireErrorCode("invalid-argument", append(installArgs, "--source-url", invalidURL)...)
	}

	var workflow struct{ On, Env map[string]any }
	testrepo.RequireNoError(t, yaml.Unmarshal([]byte(repo.Read(workflowPath)), &workflow))
	_, hasMergeGroup := workflow.On["merge_group"]
	if workflow.Env["DENT8_REPOSITORY"] != sourceURL || workflow.Env["DENT8_REF"] != "1e10" || !hasMergeGroup {
		t.Errorf("got %v, expected the literal source and the merge_group trigger", workflow)
	}
	repo.RunJSON("hooks", "uninstall", "--github").AssertFields(testrepo.Fields{"hooks.0.state": "missing"})
}

// TestTemplatesSelectBase runs the check scripts for a fork, a merge queue and a branch pipeline.
func TestTemplatesSelectBase(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "bash")
	repo := newProject(t)
	gitHubScript := loadGitHubScripts(t, repo).check
	gitLabScript := loadGitLabScripts(t, repo).check
	remote := addRemote(repo)
	server := testrepo.New(t)
	server.Git("clone", "-q", "--mirror", remote.Path, "team.git")
	server.Git("clone", "-q", "--bare", remote.Path, "fork.git")

	for _, test := range []struct{ project, script, variables string }{
		{"team", gitHubScript, "QUEUE_BASE=" + remote.Git("rev-parse", "main")},
		{"team", gitLabScript, "CI_COMMIT_BRANCH=topic"},
		{"fork", gitLabScript, "CI_COMMIT_BRANCH=topic DENT8_PROJECT=team"},
		{"fork", gitLabScript, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main CI_MERGE_REQUEST_PROJECT_PATH=team"},
	} {
		runner := server.At(test.project + ".git").Clone()
		runner.Write(configPath, runner.Read(configPath)+"budget = 5000\n")
		editCitedLines(runner)
		runner.Commit("Change")

		// Only a check with a base reports a changed setting.
		runner = runner.With("CI_SERVER_URL=file://"+server.Path, "CI_PROJECT_PATH="+test.project,
			"CI_DEFAULT_BRANCH=main")
		job := runner.With(strings.Fields(test.variables)...).Exec("", "bash", "-e", "-c", test.script)
		job.RequireExitCode(0).AssertContains("DRIFTED", "CONFIG")
	}
}

func TestWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "actionlint")
	repo := newProject(t)
	repo.RunDent8("hooks", "install", "--github")
	repo.Run("", "actionlint", workflowPath)
}

// templateScripts contains the shell scripts of a CI template.
type templateScripts struct {
	build, check, record string
}

func loadGitHubScripts(t *testing.T, repo *testrepo.Dir) templateScripts {
	repo.RunDent8("hooks", "install", "--github")
	content := repo.Read(workflowPath)
	var workflow struct {
		Jobs map[string]struct {
			If, Environment string
			Steps           []struct{ Run string }
		}
	}
	testrepo.RequireNoError(t, yaml.Unmarshal([]byte(content), &workflow))
	checkJob := workflow.Jobs["check"]
	recordJob := workflow.Jobs["record"]

	beforeRecordJob, recordJobText, _ := strings.Cut(content, "\n  record:")
	if strings.Contains(beforeRecordJob, "secrets.") || !strings.Contains(recordJobText, "secrets.") {
		t.Error("expected secrets only in the record job")
	}
	if recordJob.Environment == "" || !strings.Contains(recordJob.If, "== 'push' &&") {
		t.Error("the record job is not restricted to an environment and to push events")
	}
	assertEqual(t, recordJob.Steps[2].Run, checkJob.Steps[2].Run)

	return templateScripts{build: checkJob.Steps[2].Run, check: checkJob.Steps[3].Run, record: recordJob.Steps[3].Run}
}

func loadGitLabScripts(t *testing.T, _ *testrepo.Dir) templateScripts {
	content, err := os.ReadFile("../../hooks/ci/gitlab.yml")
	testrepo.RequireNoError(t, err)
	var jobs map[string]struct {
		Script       []string
		BeforeScript []string `yaml:"before_script"`
	}
	testrepo.RequireNoError(t, yaml.Unmarshal(content, &jobs))

	return templateScripts{
		build:  jobs[".dent8"].BeforeScript[0],
		check:  jobs["dent8-check"].Script[0],
		record: jobs["dent8-record"].Script[0],
	}
}

// TestTemplateScripts runs the scripts of each template in new clones, with the variables that a CI runner sets.
func TestTemplateScripts(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "bash")
	for provider, loadScripts := range map[string]func(*testing.T, *testrepo.Dir) templateScripts{
		"github": loadGitHubScripts,
		"gitlab": loadGitLabScripts,
	} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			repo := newProject(t)
			temp := testrepo.New(t)
			scripts := loadScripts(t, repo)
			repo.RunDent8("identity", "agent-keygen", "source:ci", "--out", temp.Join("ci.key"))
			repo.RunDent8("identity", "grant-issue", "source:ci", "--public-key", temp.Join("ci.key.pub"),
				"--max", "medium", "--issuer-key", getIssuerKeyPath(repo))
			remote := addRemote(repo)
			runJob := func(branch, script string, variables ...string) testrepo.Output {
				runner := withGoToolchain(t, remote.Clone("-b", branch))
				runner = runner.With("RUNNER_TEMP="+temp.Path, "TMPDIR="+temp.Path, "GITHUB_PATH="+temp.Join("path"))
				return runner.With(variables...).Exec("", "bash", "-e", "-c", script)
			}

			runJob("main", scripts.build).RequireExitCode(1).AssertContains("DENT8_REPOSITORY")
			build := runJob("main", scripts.build+`"${build:-$PWD}/bin/dent8" --version`,
				"DENT8_REPOSITORY=file://"+newSourceRepo(t).Path, "DENT8_REF=main")
			build.RequireExitCode(0).AssertContains("dent8 ")

			repo.Git("switch", "-qc", "topic")
			editCitedLines(repo)
			repo.Commit("Race")
			repo.Git("push", "-q", "origin", "topic")
			pullRequest := runJob("topic", scripts.check, "BASE=main", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main")
			pullRequest.RequireExitCode(0).AssertContains("DRIFTED", "Makefile:4-5")
			summaryWithoutFindings := assertCheckPasses(t, runCheck(remote.Clone(), "--fetch")).Field("summary")
			push := runJob("main", scripts.check).RequireExitCode(0)
			push.AssertContains(summaryWithoutFindings).AssertNotContains("warning", "DRIFTED", "MISSING-LOG")

			// GitHub passes the content of a secret, and GitLab the path of a file variable.
			keyVariable := temp.Read("ci.key")
			if provider == "gitlab" {
				keyVariable = temp.Join("ci.key")
			}
			for _, sha := range []string{"first", "second"} {
				runJob("main", scripts.record, "DENT8_CI_KEY="+keyVariable, "DENT8_PUSH_URL="+remote.Path,
					"GITHUB_REF_NAME=main", "GITHUB_SHA="+sha, "CI_COMMIT_BRANCH=main", "CI_COMMIT_SHA="+sha,
				).RequireExitCode(0)
			}
			repo.RunDent8("sync")
			repo.RunJSON("explain", "branch:main", "checked_commit").AssertFields(testrepo.Fields{
				"value.text": "second",
				"source":     "source:ci",
				"authority":  "medium",
				"lifecycle":  "Active",
			})
		})
	}
}
