package interactive

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"dent8/firewall"
	"dent8/internal/testrepo"
)

const passphrase = "correct horse"

// newRepoWithEncryptedKeys runs `dent8 init` in a terminal and sets passphrase, after one mistyped confirmation.
func newRepoWithEncryptedKeys(t *testing.T) (*testrepo.Dir, *terminal) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	term := openTerminal(t, repo).enterLine("dent8 init")
	term.enterSecret(newPassphrasePrompt, passphrase).enterSecret(repeatPassphrasePrompt, "mistyped")
	term.enterSecret(newPassphrasePrompt, passphrase).enterSecret(repeatPassphrasePrompt, passphrase)
	return repo, term.requireExitCode(0)
}

func TestTerminalWriteUsesHumanKey(t *testing.T) {
	repo, term := newRepoWithEncryptedKeys(t)
	term.enterLine("dent8 assert repo:app database postgres").enterSecret(unlockPrompt, passphrase)
	term.waitForOutput("source:human").requireExitCode(0)
	assertBelieved(repo, "database", "postgres", "high").AssertFields(fields{"source": "source:human"})

	term.enterLine(agentVariable + " dent8 assert repo:app host fly").requireExitCode(0)
	assertBelieved(repo, "host", "fly", "low").AssertFields(fields{"source": "source:agent"})

	term.enterLine(agentVariable + " dent8 supersede repo:app database mysql --as human").requireExitCode(1)
	repo.RunJSON("review").AssertValues("items.*.proposal.code", "identity-rejected")

	// Without a terminal the key cannot be decrypted.
	repo.RequireErrorCode("identity-rejected", "supersede", "repo:app", "database", "mysql", "--as", "human")
	assertBelieved(repo, "database", "postgres", "high")
	term.assertOutputCount(unlockPrompt, 1)
	term.assertOutputCount(passphrase, 0)
}

func TestCtrlCAtPassphrasePromptCancelsWrite(t *testing.T) {
	repo, term := newRepoWithEncryptedKeys(t)
	term.enterLine("dent8 assert repo:app database postgres").waitForHiddenPrompt(unlockPrompt)
	term.pressCtrlC().requireExitCode(130)
	repo.RequireErrorCode("not-found", "explain", "repo:app", "database")
}

func TestReviewUnlocksKeyOnce(t *testing.T) {
	repo, term := newRepoWithEncryptedKeys(t)
	repo.RunDent8("assert", "repo:app", "a", "one")
	repo.RunDent8("assert", "repo:app", "b", "two")

	term.enterLine("dent8 review").pressMenuKey("p").enterSecret(unlockPrompt, passphrase)
	term.waitForOutput(`"two"`).pressMenuKey("p").requireExitCode(0)

	term.assertOutputCount(unlockPrompt, 1)
	assertBelieved(repo, "a", "one", "high")
	assertBelieved(repo, "b", "two", "high")
}

// newRepoWithGPGKey returns a repository whose user.signingkey is in a dedicated gpg-agent.
func newRepoWithGPGKey(t *testing.T, keyPassphrase string) (repo *testrepo.Dir, fingerprint string) {
	testrepo.RequireProgram(t, "gpg", "gpg-agent", "gpgconf")
	gpgHome := newShortTempDir(t)
	repo = testrepo.NewRepo(t).With("GNUPGHOME=" + gpgHome)

	// Disable smartcard support and use a fast passphrase hash.
	config := "disable-scdaemon\ns2k-count 65536\n"
	if pinentry, err := exec.LookPath("pinentry-curses"); err == nil {
		config += "pinentry-program " + pinentry + "\n"
	}
	testrepo.RequireNoError(t, os.WriteFile(filepath.Join(gpgHome, "gpg-agent.conf"), []byte(config), 0o600))
	t.Cleanup(func() { repo.Run("", "gpgconf", "--kill", "gpg-agent") })

	repo.Run("", "gpg", "--batch", "--pinentry-mode", "loopback", "--passphrase", keyPassphrase,
		"--quick-generate-key", "test@example.com", "ed25519", "sign")
	repo.Git("config", "user.signingkey", "test@example.com")
	return repo, repo.Run("", "sh", "-c", "gpg --list-keys --with-colons | grep ^fpr | cut -d: -f10")
}

// newRepoWithSSHKey returns a repository whose user.signingkey exists only in a dedicated ssh-agent.
func newRepoWithSSHKey(t *testing.T) (repo *testrepo.Dir, fingerprint string) {
	testrepo.RequireProgram(t, "ssh-agent", "ssh-add", "ssh-keygen")
	socketPath := filepath.Join(newShortTempDir(t), "agent")
	repo = testrepo.NewRepo(t).With("SSH_AUTH_SOCK=" + socketPath)

	agent := repo.Command("ssh-agent", "-D", "-a", socketPath)
	stdout, err := agent.StdoutPipe()
	testrepo.RequireNoError(t, err)
	testrepo.RequireNoError(t, agent.Start())
	t.Cleanup(func() {
		_ = agent.Process.Kill()
		_ = agent.Wait()
	})
	// ssh-agent writes to stdout after it starts listening.
	_, err = stdout.Read(make([]byte, 1))
	testrepo.RequireNoError(t, err)

	keyPath := repo.Join("../id")
	repo.Run("", "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keyPath)
	repo.Run("", "ssh-add", keyPath)
	testrepo.RequireNoError(t, os.Remove(keyPath))

	allowedSignersPath := repo.Write("../allowed", "test@example.com "+repo.Read("../id.pub"))
	repo.Git("config", "gpg.format", "ssh")
	repo.Git("config", "user.signingkey", keyPath+".pub")
	repo.Git("config", "gpg.ssh.allowedSignersFile", allowedSignersPath)
	return repo, repo.Run("", "sh", "-c", "ssh-add -l | cut -d' ' -f2")
}

func TestGitSigningKeySignsThroughKeyAgent(t *testing.T) {
	t.Parallel()
	repoFactories := map[string]func(*testing.T) (*testrepo.Dir, string){
		"gpg": func(t *testing.T) (*testrepo.Dir, string) { return newRepoWithGPGKey(t, "") },
		"ssh": newRepoWithSSHKey,
	}
	initMethods := map[string]func(*testing.T, *testrepo.Dir){
		"flag": func(_ *testing.T, repo *testrepo.Dir) { repo.RunDent8("init", "--git-key") },
		"prompt": func(t *testing.T, repo *testrepo.Dir) {
			term := openTerminal(t, repo).enterLine("dent8 init").enterConfirmation("y")
			term.enterSecret(newPassphrasePrompt, "").requireExitCode(0)
		},
	}

	for keyType, newRepo := range repoFactories {
		for method, runInit := range initMethods {
			t.Run(keyType+"/"+method, func(t *testing.T) {
				t.Parallel()
				repo, fingerprint := newRepo(t)
				runInit(t, repo)
				repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")

				assertBelieved(repo, "database", "postgres", "high").AssertFields(fields{"signer": fingerprint})
				repo.Git("verify-commit", firewall.Ref)
				if signer := repo.Git("log", "-1", "--format=%GF", firewall.Ref); signer != fingerprint {
					t.Errorf("git reports the signer %s, expected %s", signer, fingerprint)
				}
				repo.RunDent8("verify")
			})
		}
	}
}

func TestGPGAgentPromptsOnce(t *testing.T) {
	testrepo.RequireProgram(t, "pinentry-curses")
	t.Parallel()
	repo, _ := newRepoWithGPGKey(t, passphrase)
	repo.Run("", "gpgconf", "--reload", "gpg-agent") // clears the passphrase cache
	repo.RunDent8("init", "--git-key")

	term := openTerminal(t, repo.With("TERM=xterm"))
	term.enterLine("dent8 assert repo:app a one").waitForHiddenPrompt("Passphrase:")
	term.matchedOffset = 0 // pinentry uses the alternate screen
	term.enterLine(passphrase).waitForOutput("ACCEPTED")

	// This write has no terminal, so it requires the cached passphrase.
	repo.RunDent8("assert", "repo:app", "b", "two", "--as", "human")
	repo.Git("verify-commit", firewall.Ref, firewall.Ref+"~")
}

func TestDecliningGitKeyGeneratesKey(t *testing.T) {
	t.Parallel()
	repo, fingerprint := newRepoWithSSHKey(t)
	term := openTerminal(t, repo).enterLine("dent8 init").enterConfirmation("")
	term.enterSecret(newPassphrasePrompt, "").requireExitCode(0)

	if repo.RunJSON("assert", "repo:app", "database", "postgres", "--as", "human").Field("signer") == fingerprint {
		t.Errorf("the declined git key %s signed the write", fingerprint)
	}
}

func TestWriteFailsIfKeyIsNotInSSHAgent(t *testing.T) {
	t.Parallel()
	repo, _ := newRepoWithSSHKey(t)
	repo.RunDent8("init", "--git-key")
	repo.Run("", "ssh-add", "-D")
	repo.RequireErrorCode("identity-rejected", "assert", "repo:app", "database", "postgres", "--as", "human").
		AssertContains("ssh-add")
}

func TestGitKeyFlagRequiresSigningKey(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.RequireErrorCode("identity-rejected", "init", "--git-key").AssertContains("test@example.com")
	repo.RequireErrorCode("not-initialized", "facts")
}
