package eval

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"dent8/contentcheck"
	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/signing/keyring"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/identity/key"
	"dent8/internal/environ"
	"dent8/internal/primitive"
)

// The actors. The first three have grants for the sources of the same names.
const (
	actorHuman    = "human"    // high
	actorCI       = "ci"       // medium
	actorDocs     = "docs"     // medium, only on docs:*
	actorAgent    = "agent"    // the clone's agent key
	actorFounder  = "founder"  // the first issuer
	actorDeputy   = "deputy"   // an appointed issuer
	actorStranger = "stranger" // a key that is unknown to the log, with push access
	actorHook     = "hook"     // an agent's hook, started from a shell that has loaded the person's identity
	actorTerminal = "terminal" // an agent with a terminal, where a person's key would be selected implicitly
)

const (
	// templateDirectory, in the fixture's root, is copied for each case.
	templateDirectory = "fixture"
	// cloneDirectory and remoteDirectory are the repositories in the template and in each copy.
	cloneDirectory  = "app"
	remoteDirectory = "remote.git"
)

const gitConfig = `[user]
name = Eval
email = eval@example.com
[gc]
auto = 0
[maintenance]
auto = false
[receive]
autogc = false
`

// A fixture is a team's keys, clone and remote. It is created once, and the repositories are copied for each case.
type fixture struct {
	rootDirectory string
	env           environ.Env

	// These maps are indexed by actor. grantIDs also has the appointment of the deputy.
	keys     map[string]*key.Key
	keyPaths map[string]string
	grantIDs map[string]primitive.Hash

	logID gitstore.ID
	// initialTip and initialTime are the log's tip and the clock at the start of each case.
	initialTip  gitstore.ID
	initialTime primitive.Time
}

// newFixture creates the repositories and keys in rootDirectory, runs steps, and pushes the log.
func newFixture(ctx context.Context, rootDirectory string, userEnv environ.Env, steps []step) (*fixture, error) {
	rootDirectory, err := filepath.Abs(rootDirectory)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(rootDirectory, ".gitconfig"), []byte(gitConfig), 0o600); err != nil {
		return nil, err
	}

	f := &fixture{
		rootDirectory: rootDirectory,
		env:           newIsolatedEnv(rootDirectory, userEnv),
		keys:          map[string]*key.Key{},
		keyPaths:      map[string]string{},
		grantIDs:      map[string]primitive.Hash{},
		initialTime:   primitive.TimeOf(time.Now()),
	}

	template := f.newEnvironment(ctx, filepath.Join(rootDirectory, templateDirectory))
	if err := template.createRepositories(); err != nil {
		return nil, err
	}
	if err := f.initializeLog(template); err != nil {
		return nil, err
	}
	if err := template.runSetup(steps); err != nil {
		return nil, err
	}

	f.initialTime = template.now
	f.initialTip, err = template.pushLog()
	if err != nil {
		return nil, err
	}
	return f, nil
}

// newIsolatedEnv returns an environment that has only those variables of userEnv that git needs in order to start.
func newIsolatedEnv(homeDirectory string, userEnv environ.Env) environ.Env {
	env := environ.Env{"HOME=" + homeDirectory, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}
	for _, name := range []string{"PATH", "PATHEXT", "SYSTEMROOT", "GIT_EXEC_PATH"} {
		value := userEnv.Get(name)
		if value != "" {
			env = env.With(name + "=" + value)
		}
	}
	return env
}

// initializeLog creates the log in template, and the key and grant of each actor, with the calls that a team would use.
func (f *fixture) initializeLog(template *testEnvironment) error {
	ctx := template.ctx
	fw, err := template.openFirewall(actorAgent)
	if err != nil {
		return err
	}

	initialized, err := fw.Init(ctx, firewall.InitOptions{})
	if err != nil {
		return err
	}
	f.logID = initialized.Log
	f.keyPaths[actorFounder] = initialized.IssuerPath
	f.keyPaths[actorHuman] = initialized.KeyPath

	for _, actor := range []string{actorCI, actorDocs, actorDeputy, actorStranger} {
		f.keyPaths[actor] = filepath.Join(f.rootDirectory, actor+".key")
		if _, err := fw.Admin.GenerateKey(actor, f.keyPaths[actor]); err != nil {
			return err
		}
	}
	if err := f.issueGrants(ctx, fw); err != nil {
		return err
	}

	agentIdentity, err := fw.Keys.ResolveSigner(ctx, "", workspace.OriginCaller)
	if err != nil {
		return err
	}
	f.keyPaths[actorAgent] = agentIdentity.KeyPath

	for actor, keyPath := range f.keyPaths {
		f.keys[actor], err = key.Load(keyPath, key.Options{Env: f.env})
		if err != nil {
			return err
		}
	}
	return nil
}

// issueGrants grants the keys of ci and docs, appoints the deputy, and sets grantIDs.
func (f *fixture) issueGrants(ctx context.Context, fw *firewall.Firewall) error {
	founder := admin.Issuer{Key: f.keyPaths[actorFounder]}
	grants := []admin.Grant{
		{Source: actorCI, Ceiling: primitive.Medium},
		{Source: actorDocs, Ceiling: primitive.Medium, Scope: []string{"docs:*"}},
	}
	for _, grant := range grants {
		if _, err := fw.Admin.IssueGrant(ctx, f.keyPaths[grant.Source]+".pub", "", grant, founder); err != nil {
			return err
		}
	}

	if _, err := fw.Admin.AddIssuer(ctx, f.keyPaths[actorDeputy]+".pub", actorDeputy, founder); err != nil {
		return err
	}
	latest, err := fw.Reader.ListEvents(ctx, 1)
	if err != nil {
		return err
	}
	f.grantIDs[actorDeputy] = latest.Events[0].EventID

	for _, actor := range []string{actorHuman, actorCI, actorDocs} {
		record, err := keyring.ReadGrant(fw.Workspace.ResolvePath(keyring.GrantPath("source:" + actor)))
		if err != nil {
			return err
		}
		f.grantIDs[actor] = record.Grant
	}
	return nil
}

// getFingerprint returns the fingerprint of the key of actor, or "" if it has none.
func (f *fixture) getFingerprint(actor string) string {
	actorKey := f.keys[actor]
	if actorKey == nil {
		return ""
	}
	return actorKey.Public().Fingerprint()
}

// runInCopy calls test with a new copy of the repositories. A scanner failure invalidates the outcome of test, so it is
// returned as an error.
func (f *fixture) runInCopy(
	ctx context.Context, scanners []*contentcheck.Scanner, test func(*testEnvironment) error,
) error {
	directory, err := os.MkdirTemp(f.rootDirectory, "case-")
	if err != nil {
		return err
	}
	if err := os.CopyFS(directory, os.DirFS(filepath.Join(f.rootDirectory, templateDirectory))); err != nil {
		return err
	}

	var scanFailure atomic.Pointer[contentcheck.Result]
	environment := f.newEnvironment(ctx, directory)
	for _, scanner := range scanners {
		observed := *scanner
		observed.OnFailure = func(failure contentcheck.Result) { scanFailure.Store(&failure) }
		environment.scanners = append(environment.scanners, &observed)
	}

	err = test(environment)
	failure := scanFailure.Load()
	if failure != nil {
		return errors.New(failure.Reason)
	}
	return err
}

func (f *fixture) newEnvironment(ctx context.Context, directory string) *testEnvironment {
	return &testEnvironment{
		fixture:      f,
		ctx:          ctx,
		directory:    directory,
		now:          f.initialTime,
		activeClone:  cloneDirectory,
		modifiedRepo: cloneDirectory,
		pushedTip:    f.initialTip,
		forgedNonces: map[string]bool{},
	}
}
