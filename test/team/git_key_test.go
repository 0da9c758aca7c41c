package team

import (
	"os"
	"testing"

	"dent8/internal/testrepo"
)

// newSSHProgramRepo returns a repository whose private key is available only to gpg.ssh.program, and the public key.
func newSSHProgramRepo(t *testing.T) (repo *testrepo.Dir, publicKey string) {
	t.Parallel()
	testrepo.RequireProgram(t, "ssh-keygen")
	repo = testrepo.NewRepo(t)
	repo.Run("", "ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", "../home/vault")
	writeScript(repo, "../home/sign", `for payload; do :; done; exec ssh-keygen -Y sign -n git -f ~/vault "$payload"`)
	repo.Git("config", "gpg.format", "ssh")
	repo.Git("config", "gpg.ssh.program", "~/sign")
	return repo, repo.Run("", "cat", "../home/vault.pub")
}

func TestEveryFormOfSSHSigningKeySignsThroughProgram(t *testing.T) {
	for _, form := range []string{"literal", "relative path", "missing private key", "default command"} {
		t.Run(form, func(t *testing.T) {
			repo, publicKey := newSSHProgramRepo(t)
			repo.Write("keys/id.pub", publicKey)
			switch form {
			case "literal":
				repo.Git("config", "user.signingkey", "key::"+publicKey)
			case "relative path":
				repo.Git("config", "user.signingkey", "keys/id.pub")
			case "missing private key":
				repo.Git("config", "user.signingkey", repo.Join("keys/id"))
			default:
				repo.Git("config", "gpg.ssh.defaultKeyCommand", `sh -c 'echo "key::$(cat keys/id.pub)"'`)
			}

			subdirectory := repo.At("keys")
			subdirectory.RunDent8("init", "--git-key")
			subdirectory.RunDent8("assert", "repo:app", "note", "signed", "--as", "human")
			repo.AssertPackValues("signed")
		})
	}
}

func TestKeyThatCannotSignIsReported(t *testing.T) {
	repo, publicKey := newSSHProgramRepo(t)
	repo.Git("config", "user.signingkey", "key::"+publicKey)
	withoutProgram := repo.With("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=gpg.ssh.program", "GIT_CONFIG_VALUE_0=false")
	withoutProgram.RequireErrorCode("identity-rejected", "init", "--git-key")

	repo.RunDent8("init", "--git-key")
	repo.RunJSON("doctor").AssertElement("checks", testrepo.Fields{"name": "identity", "verdict": "ok"})
	testrepo.RequireNoError(t, os.Remove(repo.Join("../home/vault")))
	repo.ExecJSON("doctor").AssertElement("checks", testrepo.Fields{"name": "identity", "verdict": "problem"})
	repo.RequireErrorCode("identity-rejected", "assert", "repo:app", "note", "unsigned", "--as", "human")
}

func TestGPGProgramSignsWithCommitterKey(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "gpg", "gpg-agent", "gpgconf")
	repo := testrepo.NewRepo(t)
	gpgHome, err := os.MkdirTemp("", "gpg") // the path of the agent's socket must be short
	testrepo.RequireNoError(t, err)
	t.Cleanup(func() {
		repo.Run("", "gpgconf", "--homedir", gpgHome, "--kill", "gpg-agent")
		testrepo.RequireNoError(t, os.RemoveAll(gpgHome))
	})
	program := writeScript(repo, "../home/gpg-wrapper", "exec gpg --homedir "+gpgHome+` "$@"`)
	repo.Run("", program, "--batch", "--passphrase", "", "--quick-generate-key", "Test <test@example.com>", "ed25519")
	repo.Git("config", "gpg.program", program)

	repo.RunDent8("init", "--git-key")
	repo.RunDent8("assert", "repo:app", "note", "signed", "--as", "human")
	repo.Git("verify-commit", logRef)
}
