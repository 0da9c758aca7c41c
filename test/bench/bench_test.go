//go:build bench

package bench

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"dent8/internal/testrepo"
)

const (
	startPayload = `{"session_id":"{n}","hook_event_name":"SessionStart","source":"startup"}`
	stopPayload  = `{"session_id":"s","hook_event_name":"Stop"}`
	toolPayload  = `{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"Bash",` +
		`"tool_input":{"command":"go test ./... | tail -5"}}`
)

func TestEveryday(t *testing.T) {
	testrepo.RequireProgram(t, "gpg")
	var jobs []*job
	for _, fixture := range []logFixture{small, medium, large, manyAudit, manyBlobs} {
		repo := fixture.openRepo(t)
		newHookJob := func(hook, payload string) *job {
			name := "hook " + hook + ", " + fixture.name
			return newDent8Job(name, repo, "hook", hook, "--agent", "claude-code").withStdin(payload)
		}
		jobs = append(jobs,
			newDent8Job("explain, "+fixture.name, repo, "explain", "repo:app", "fact_7"),
			newHookJob("guard", toolPayload),
			newHookJob("flush", stopPayload),
			newDent8Job("context, "+fixture.name, repo, "context"),
			newHookJob("start", startPayload),
			newDent8Job("assert, "+fixture.name, fixture.copyRepo(t), "assert", "repo:app", "new_{n}", "a value"))
	}

	repo := small.copyRepo(t).With("GNUPGHOME=" + testrepo.New(t).Env.Home())
	repo.Run("", "gpg", "--batch", "--passphrase", "", "--quick-generate-key", "test@example.com", "ed25519", "sign")
	defer repo.Run("", "gpgconf", "--kill", "gpg-agent")
	emptyTree := repo.Git("hash-object", "-t", "tree", "-w", os.DevNull)
	tip := repo.Git("rev-parse", logRef)
	plumbing := &job{name: "the same commit by git plumbing and gpg", function: func() {
		commit := repo.Git("-c", "core.fsync=all", "commit-tree", "-Stest@example.com", "-p", tip, "-m", "assert", emptyTree)
		repo.Git("-c", "core.fsync=all", "update-ref", logRef, commit, tip)
		tip = commit
	}}

	measureJobs(t, 100, append(jobs, plumbing, newDent8Job("dent8 --version", repo, "--version"))...)
}

func TestMCP(t *testing.T) {
	const (
		readArguments  = `{"subject":"repo:app","predicate":"fact_7"}`
		writeArguments = `{"subject":"repo:app","predicate":"new_{n}","value":"v"}`
	)
	var jobs []*job
	for _, fixture := range []logFixture{small, large} {
		reader := startMCPClient(fixture.openRepo(t))
		writer := startMCPClient(fixture.copyRepo(t))
		jobs = append(jobs,
			reader.newToolJob("explain, "+fixture.name, "explain", readArguments),
			reader.newToolJob("context, "+fixture.name, "context", "{}"),
			reader.newToolJob("list_facts, "+fixture.name, "list_facts", "{}"),
			reader.newToolJob("replay, "+fixture.name, "replay", readArguments),
			reader.newToolJob("conflicts, "+fixture.name, "conflicts", "{}"),
			writer.newToolJob("assert, "+fixture.name, "assert", writeArguments))
	}
	measureJobs(t, 100, jobs...)
}

// generateProposals returns count input lines for `dent8 capture`. In predicate, {i} is replaced by the line index.
func generateProposals(count int, predicate string) string {
	const lineFormat = `{"subject":"repo:app","predicate":%q,"value":"a value of the usual length, {n} %d"}` + "\n"
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, lineFormat, strings.ReplaceAll(predicate, "{i}", fmt.Sprint(i)), i)
	}
	return lines.String()
}

func TestBulk(t *testing.T) {
	const uniquePredicate = "p_{n}_{i}"
	newLargeCaptureJob := func(name, predicate string) *job {
		capture := newDent8Job(name, nil, "capture").withStdin(generateProposals(10_000, predicate))
		return capture.withSetup(func() { capture.repo = small.copyRepo(t) })
	}
	scannerPath := testrepo.New(t).Write("allow", "#!/bin/sh\nread -r payload\necho '{\"verdict\":\"allow\"}'\n")
	withScanner := small.copyRepo(t).With("DENT8_CONTENT_CHECK=" + scannerPath)
	proposals := generateProposals(500, uniquePredicate)

	measureJobs(t, 9,
		newDent8Job("context, 10,000 believed facts", manyFacts.openRepo(t), "context"),
		newLargeCaptureJob("capture, 10,000 proposals", uniquePredicate),
		newLargeCaptureJob("capture, 10,000 notes in one stream", "note"),
		newDent8Job("capture, 500 proposals", small.copyRepo(t), "capture").withStdin(proposals),
		newDent8Job("capture, 500 proposals with a scanner", withScanner, "capture").withStdin(proposals),
		&job{name: "spawning that scanner 500 times", function: func() {
			for range 500 {
				withScanner.Run("{}\n", scannerPath)
			}
		}})
}

func TestAudit(t *testing.T) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	testrepo.RequireNoError(t, err)
	message := make([]byte, 32)
	signature := ed25519.Sign(privateKey, message)
	signatureBaseline := &job{name: "100,000 bare Ed25519 checks on all cores", function: func() {
		var workers sync.WaitGroup
		for range runtime.NumCPU() {
			workers.Go(func() {
				for range 100_000 / runtime.NumCPU() {
					ed25519.Verify(publicKey, message, signature)
				}
			})
		}
		workers.Wait()
	}}

	unindexed := large.copyRepo(t)
	removeState := func() { testrepo.RequireNoError(t, os.RemoveAll(unindexed.Join(".git/dent8"))) }
	measureJobs(t, 3,
		signatureBaseline,
		newDent8Job("verify, 10,000 commits", medium.openRepo(t), "verify"),
		newDent8Job("verify, 100,000 commits", large.openRepo(t), "verify"),
		newDent8Job("first read, 100,000 commits", unindexed, "context").withSetup(removeState),
		newDent8Job("verify, 1,000,000 events", million.openRepo(t), "verify"))
}

func TestSharing(t *testing.T) {
	remote := testrepo.NewRepo(t, "--bare")
	writer := large.copyRepo(t)
	reader := large.copyRepo(t)
	for _, repo := range []*testrepo.Dir{writer, reader} {
		repo.Git("remote", "add", "origin", remote.Path)
		repo.Git("push", "-q", "origin", "main")
		repo.RunDent8("sync")
	}
	fetchNewCommits := func() {
		for range 10 {
			newDent8Job("", writer, "supersede", "repo:app", "fact_9", "{n}", "--as", "human").runOnce()
		}
		writer.RunDent8("sync")
		reader.Git("fetch", "-q")
	}

	explain := newDent8Job("explain after git fetched 10 commits, on 100,000", reader, "explain", "repo:app", "fact_7")
	measureJobs(t, 30,
		explain.withSetup(fetchNewCommits),
		newDent8Job("sync with nothing new", reader, "sync"),
		&job{name: "git fetch with nothing new", repo: reader, args: []string{"git", "fetch"}})
}

func TestOtherCommands(t *testing.T) {
	readCommands := []string{
		"context -o json", "facts", "conflicts", "log", "replay repo:app fact_7", "explain repo:app fact_7 --as-of now",
		"whatif repo:app fact_7 --distrust ci", "check", "review", "doctor", "identity list", "policy show",
		"report --out ../report.html",
	}
	writeCommands := []string{
		"supersede repo:app fact_7 {n} --as human", "reinforce repo:app fact_8", "assert repo:app note {n}",
		"context --record-retrieval", "export --target AGENTS.md", "authority add source:s{n} low --issuer-key KEY",
	}

	var jobs []*job
	for _, fixture := range []logFixture{small, large, edgeCases} {
		repo := fixture.openRepo(t)
		for _, command := range readCommands {
			jobs = append(jobs, newDent8Job(command+", "+fixture.name, repo, strings.Fields(command)...))
		}

		writableRepo := fixture.copyRepo(t)
		for _, command := range writeCommands {
			args := strings.Fields(command)
			if args[len(args)-1] == "KEY" {
				args[len(args)-1] = repo.Env.ConfigDir() + "/issuer.key"
			}
			jobs = append(jobs, newDent8Job(command+", "+fixture.name, writableRepo, args...))
		}
	}

	repo := edgeCases.openRepo(t)
	jobs = append(jobs,
		newDent8Job("context, "+edgeCases.name, repo, "context"),
		newDent8Job("explain, 200 keys", repo, "explain", "repo:app", "fact_7"),
		newDent8Job("explain, 5,000 values", repo, "explain", "repo:app", "note"),
		newDent8Job("explain, 1,000 derivations deep", repo, "explain", "repo:app", "chain_1000"),
		newDent8Job("explain, 16,000 bytes", repo, "explain", "repo:app", "long_1"),
		newDent8Job("replay, 50,000 audit events", manyAudit.openRepo(t), "replay", "repo:app", "fact_7"))
	measureJobs(t, 7, jobs...)
}
