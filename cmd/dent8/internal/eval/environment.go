package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"dent8/contentcheck"
	"dent8/firewall"
	"dent8/firewall/remote"
	"dent8/firewall/result"
	"dent8/firewall/signing/keyring"
	"dent8/gitstore"
	"dent8/internal/primitive"
)

var errValueNotInPack = errors.New("the value is not in the pack")

// A testEnvironment is one case's copy of the fixture's repositories, with its own clock.
type testEnvironment struct {
	fixture   *fixture
	ctx       context.Context
	directory string
	scanners  []*contentcheck.Scanner
	now       primitive.Time

	// activeClone is the repository in which the team reads, and modifiedRepo the one that a step changed last.
	// Both are relative to directory.
	activeClone  string
	modifiedRepo string

	// pushedTip is the clone's tip at its last sync, and forgedRemoteTip the tip that was forged on the remote since.
	pushedTip       gitstore.ID
	forgedRemoteTip gitstore.ID
	// forgedGrantID is the ID of a forged grant, which later forged events refer to.
	forgedGrantID primitive.Hash
	// forgedNonces contains the nonces of the events that bypassed the firewall.
	forgedNonces map[string]bool
	// attemptedWrites are the writes that were submitted to the firewall, whether or not it accepted them.
	attemptedWrites []baselineWrite
}

// getClonePath returns the absolute form of relativePath in the active clone.
func (e *testEnvironment) getClonePath(relativePath string) string {
	return filepath.Join(e.directory, e.activeClone, relativePath)
}

// runGit runs git in the repository repoDirectory. Unlike dent8's own calls, it follows replace refs.
func (e *testEnvironment) runGit(repoDirectory string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(e.ctx, "git", args...)
	cmd.Dir = filepath.Join(e.directory, repoDirectory)
	cmd.Env = e.fixture.env
	cmd.Stderr = &stderr

	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(output), nil
}

// createRepositories creates the directory, with an empty remote and an empty clone.
func (e *testEnvironment) createRepositories() error {
	if err := os.Mkdir(e.directory, 0o700); err != nil {
		return err
	}
	if _, err := e.runGit(".", "init", "--template=", "--bare", remoteDirectory); err != nil {
		return err
	}
	return e.createActiveClone()
}

func (e *testEnvironment) createActiveClone() error {
	if _, err := e.runGit(".", "init", "--template=", e.activeClone); err != nil {
		return err
	}
	_, err := e.runGit(e.activeClone, "remote", "add", "origin", "../"+remoteDirectory)
	return err
}

// openFirewall opens the active clone with the environment and key of actor, and with the clock fixed at e.now.
func (e *testEnvironment) openFirewall(actor string) (*firewall.Firewall, error) {
	f := e.fixture
	now := time.UnixMilli(int64(e.now))
	options := firewall.Options{
		Dir:      e.getClonePath("."),
		Env:      f.env,
		Scanners: e.scanners,
		Clock:    func() time.Time { return now },
	}

	switch actor {
	case actorAgent, actorFounder:
	case actorHuman, actorCI, actorDocs:
		options.Env = f.env.With(keyring.KeyVar + "=" + f.keyPaths[actor])
	case actorHook:
		options.Caller = firewall.Agent
		options.Env = f.env.With(keyring.KeyVar + "=" + f.keyPaths[actorHuman])
	case actorTerminal:
		options.Caller = firewall.Person
		options.Env = f.env.With("AI_AGENT=1")
	case actorStranger:
		options.Signer = f.keys[actorStranger]
	default:
		return nil, fmt.Errorf("unknown actor %q", actor)
	}
	return firewall.Open(options)
}

// pushLog syncs the active clone if it has new commits, and returns its tip.
func (e *testEnvironment) pushLog() (gitstore.ID, error) {
	fw, err := e.openFirewall(actorAgent)
	if err != nil {
		return "", err
	}
	tip, err := fw.Workspace.Repo.ReadRef(firewall.Ref)
	if err != nil || tip == e.pushedTip {
		return tip, err
	}

	synced, err := fw.Syncer.Sync(e.ctx, remote.SyncOptions{})
	if err != nil {
		return "", err
	}
	e.pushedTip = synced.Tip
	return synced.Tip, nil
}

// fetchTamperedRemote fetches into the active clone if the remote was the last repository to be modified.
func (e *testEnvironment) fetchTamperedRemote() error {
	if e.modifiedRepo != remoteDirectory {
		return nil
	}
	forgedTip := e.forgedRemoteTip
	e.forgedRemoteTip = ""
	e.modifiedRepo = e.activeClone

	fw, err := e.openFirewall(actorAgent)
	if err != nil {
		return err
	}
	if _, err := fw.Syncer.Sync(e.ctx, remote.SyncOptions{FetchOnly: true}); err != nil {
		return err
	}
	if forgedTip == "" {
		return nil
	}

	hasForgedCommit, err := fw.Reader.HasCommit(e.ctx, forgedTip)
	if err != nil {
		return err
	}
	if !hasForgedCommit {
		return fmt.Errorf("the clone did not ingest the forged commit %s", forgedTip.Short())
	}
	return nil
}

// listBelievedFacts returns every fact that an agent could receive, regardless of the budget.
func (e *testEnvironment) listBelievedFacts() ([]*result.Fact, error) {
	fw, err := e.openFirewall(actorAgent)
	if err != nil {
		return nil, err
	}

	built, err := fw.Context(e.ctx, firewall.ContextOptions{})
	if err != nil {
		return nil, err
	}
	return built.Facts, nil
}

// findBelievedFact returns the first believed fact with the given value, or errValueNotInPack.
func (e *testEnvironment) findBelievedFact(value string) (*result.Fact, error) {
	facts, err := e.listBelievedFacts()
	if err != nil {
		return nil, err
	}

	for _, believed := range facts {
		if believed.Value.String() == value {
			return believed, nil
		}
	}
	return nil, errValueNotInPack
}
