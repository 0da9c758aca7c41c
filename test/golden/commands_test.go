package golden

import (
	"fmt"
	"path/filepath"
	"strings"

	"dent8/internal/testrepo"
)

const makefile = "test:\n\tgo test ./...\n"

// initializeLog creates a log with one fact of high authority, without recording the commands.
func initializeLog(r *recorder) {
	r.prepare("init")
	r.prepare("assert repo:app database postgres --as human")
}

// withScanner returns a recorder whose scanner gives verdict to every fact.
func (r *recorder) withScanner(verdict string) *recorder {
	script := fmt.Sprintf("#!/bin/sh\ncat >/dev/null\necho '{\"verdict\":%q,\"reason\":\"test rule\"}'\n", verdict)
	return r.withEnv("DENT8_CONTENT_CHECK=" + r.repo.Write("../"+verdict+".sh", script))
}

func runSetupScenario(r *recorder) {
	r.runAll(`
		--version
		help conflicts
		completion fish
		completion tcsh
		man ../man
		eval unexpected-argument
		asert
		context --no-such-flag
		context
		doctor
		init
		init
		context
		facts
		hooks status
		hooks install --git --github --agent claude-code
		hooks install --agent no-such-host
		hooks status
		doctor
		hooks uninstall
		init --rejoin
	`)
	r.withRepo(testrepo.New(r.repo.T)).run("init")
}

func runFactsScenario(r *recorder) {
	r.prepare("init")
	r.repo.Write("Makefile", makefile)
	r.repo.Commit("Add a Makefile")
	r.runAll(`
		assert repo:app database postgres --as human --evidence "compose.yaml starts it"
		assert repo:app test_command "make test" --cite Makefile:1-2 --as human
		assert repo:app note "The cart tests need Redis."
		assert service:api ports '[80,443]' --json
		assert branch:main status frozen --valid-from 2020-01-01T00:00:00Z --valid-to 2021-01-01T00:00:00Z
		assert repo:app linter vet
		supersede repo:app linter staticcheck
		reinforce repo:app database
		derive repo:app formatter gofmt --basis repo:app linter
		contradict repo:app database mysql
		expire service:api ports
		retract repo:app linter --as human

		assert repo:app database sqlite
		assert repo:app owner core --authority high
		assert repo:app linter staticcheck
		assert app owner core
		assert repo:app owner
		assert repo:app owner core --cite missing.txt
		assert repo:app owner core --ttl soon
		assert repo:app owner '{' --json
		supersede repo:app database sqlite
		retract repo:app database
		expire repo:app database
		reinforce repo:app missing
		contradict repo:app missing value
		derive repo:app driver pgx --basis repo:app missing

		context
		context --kind branch --include-stale
		context --predicate note --record-retrieval
		context --budget 1
		remember "Edit the generated client" --heading Never --applies-to api --as human
		remember "A note" --applies-to ../outside
		search redis tests
		search --path api/client.go
		search zebra
		context --for "update the generated client" --path api/client.go
		context --for "yes, go on"
		facts list
		facts list --match redis
		explain repo:app database
		explain dent8://repo/app/formatter
		explain repo:app databse
		replay repo:app linter
		replay repo:app missing
		whatif repo:app database --distrust source:human
		whatif repo:app database
		conflicts
		log -n 5
		report
		verify
		scan
	`)

	token := "ghp_" + strings.Repeat("x7Kq9Z", 6)
	r.repo.Write("../secret.jsonl", `{"subject":"repo:app","predicate":"note","value":"`+token+`"}`)
	r.run("capture ../secret.jsonl")
	r.runWithInput(`{"subject":"repo:app","predicate":"gotcha","value":"CI needs Docker."}`, "capture")
	r.runWithInput(`{"subject":"repo:app","predicate":"gotcha","value":"x","unknown":1}`+"\nnot JSON", "capture")
	r.run("capture missing.jsonl")

	r.withScanner("allow").run("scan")
	r.withScanner("reject").run("assert repo:app owner core")

	r.repo.Write("Makefile", "check:\n\tgo vet ./...\n")
	r.runAll(`
		explain repo:app test_command
		check
		verify
	`)
}

// findReviewItem returns the ID of the first review item whose JSON contains text.
func findReviewItem(r *recorder, text string) string {
	r.repo.T.Helper()
	output := r.prepare("review")
	for index := 0; ; index++ {
		path := fmt.Sprint("items.", index)
		if strings.Contains(output.Field(path), text) {
			return output.Field(path + ".id")
		}
	}
}

func runReviewScenario(r *recorder) {
	initializeLog(r)
	r.run("review")

	r.repo.Write("Makefile", makefile)
	r.prepare("assert repo:app test_command 'make test' --cite Makefile:1-2 --as human")
	r.prepare("assert repo:app cache redis --as human")
	r.prepare("assert repo:app queue kafka --as human")
	r.prepare("contradict repo:app database mysql")
	for _, predicate := range []string{"to_promote", "to_edit", "to_retract", "to_dismiss"} {
		r.prepare("assert repo:app " + predicate + " value")
	}
	r.repo.Write("Makefile", "test:\n\tgo test -race ./...\n")
	r.repo.Write("../proposals.jsonl", `{"op":"supersede","subject":"repo:app","predicate":"cache","value":"valkey"}
{"op":"supersede","subject":"repo:app","predicate":"queue","value":"rabbitmq"}
`)
	r.run("capture ../proposals.jsonl --consume")
	r.run("review --list")

	acceptedID := findReviewItem(r, "valkey")
	r.run("review accept " + acceptedID)
	r.run("review accept " + acceptedID + " --as human")
	r.run("review drop " + findReviewItem(r, "rabbitmq"))
	r.run("review keep " + findReviewItem(r, "mysql") + " 1 --as human")
	r.run("review confirm " + findReviewItem(r, "test_command") + " --as human")
	r.run("review promote " + findReviewItem(r, "to_promote") + " --as human")
	r.run("review edit " + findReviewItem(r, "to_edit") + " edited --as human")
	r.run("review retract " + findReviewItem(r, "to_retract") + " --as human")
	r.run("review seen " + findReviewItem(r, "to_dismiss"))
	r.run("review drop " + acceptedID)
	r.run("review")
}

func runTrustScenario(r *recorder) {
	initializeLog(r)
	r.run("authority add source:docs-bot low")

	r = r.withIssuerKey()
	r.repo.Write("../policy.toml", "[[predicate]]\nkind = \"repo\"\nname = \"license\"\nfloor = \"high\"\n")
	r.runAll(`
		authority add source:docs-bot low
		authority add source:docs-bot supreme
		authority list
		authority remove source:docs-bot
		authority defaults
		policy apply ../policy.toml
		policy apply missing.toml
		policy show
		assert repo:app license MIT
		identity status
		identity status --as human
		identity status --as nobody
		identity agent-keygen source:ci --out .dent8/identities/source_ci.key
		identity grant-issue source:ci --public-key .dent8/identities/source_ci.key.pub --max medium
		identity grant-issue source:ci --public-key missing.pub --max medium
		identity repair-env --source source:ci
		assert repo:app build passing --as ci
		identity export source:ci
		identity rotate-source source:ci
		identity revoke --source source:ci --yes
		identity revoke
		assert repo:app coverage 80 --as ci
		identity agent-keygen source:deputy --out ../deputy.key
		identity issuer-add ../deputy.key.pub --holder Deputy
		identity list
		verify
	`)
	r.run("uninstall")
	r.run("uninstall --force")
}

func runTeamScenario(r *recorder) {
	initializeLog(r)
	r.run("sync")

	remote := testrepo.NewRepo(r.repo.T, "--bare")
	r.normalizer.addPath(filepath.Dir(remote.Path))
	r.repo.Git("remote", "add", "origin", remote.Path)
	r.repo.Commit("Add the config")
	r.repo.Git("push", "-q", "origin", "main")
	r.runAll(`
		push
		checkpoint
		fetch upstream
	`)
	r.repo.Commit("Pin the log")
	r.repo.Git("push", "-q", "origin", "main")

	teammate := r.withRepo(remote.Clone())
	teammate.runAll(`
		init
		assert repo:app owner core --as human
		assert repo:app gotcha "The seed script needs psql."
	`)
	teammate.run("identity request human --holder Teammate")
	teammate.run("sync")

	r.run("fetch")
	fingerprint := r.prepare("identity list").Field("identities.2.fingerprint")
	r.withIssuerKey().run("identity approve " + fingerprint + " --max high")
	r.runAll(`
		sync
		check --staged
		check --fetch --base origin/main
		check --base no-such-revision
	`)
	r.withScanner("reject").runAll(`
		scan
		explain repo:app gotcha
	`)

	remote.Git("update-ref", "refs/dent8/facts", "refs/dent8/facts~1")
	r.runAll(`
		sync
		verify
		sync --restore
	`)
	r.withIssuerKey().run("init --refound --yes")
}

func runInstructionsScenario(r *recorder) {
	initializeLog(r)
	r.repo.Write("CLAUDE.md", "# Conventions\n\n- Run `make test` before each commit.\n- Use tabs in Go files.\n")
	r.runAll(`
		import CLAUDE.md --draft
		import CLAUDE.md --dry-run
		import missing.md
		export
		export --target AGENTS.md --check
		export --target AGENTS.md
		export --target AGENTS.md --check
		import AGENTS.md --as human
		native scan
		native reconcile
	`)

	other := r.withRepo(testrepo.NewRepo(r.repo.T))
	other.prepare("init")
	other.repo.Write("AGENTS.md", r.repo.Read("AGENTS.md"))
	other.runAll(`
		import AGENTS.md --dry-run
		import AGENTS.md --as human
	`)

	r.prepare("supersede repo:app database sqlite --as human")
	r.runAll(`
		native reconcile
		check
	`)
}

func runAdoptScenario(r *recorder) {
	r.prepare("init")
	r.repo.Write("AGENTS.md", "# Shop\n\n## Never\n\n- Push to main\n\nRead [the guide](guide.md).\n")
	r.repo.Write("CLAUDE.local.md", "- Call me by my first name\n")
	r.repo.Write("web/AGENTS.md", "- Use pnpm\n- Run the scripts in @package.json\n")
	r.repo.Write("web/package.json", "{}\n")
	r.runAll(`
		import web/AGENTS.md --draft
		adopt --dry-run
		adopt --yes
		adopt --as human
		adopt missing.md
		adopt --yes --as human
		adopt --yes --as human
		export --target AGENTS.md --check
		export --target AGENTS.md --all
		native reconcile
	`)
}

func runEvalScenario(r *recorder) {
	r.run("eval --cases")
}
