package key

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// newSocketDirectory returns a directory whose path is short enough for a Unix socket.
func newSocketDirectory(t *testing.T) string {
	dir, err := os.MkdirTemp("", "d8")
	testrepo.RequireNoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// newGPGRepo returns a repository with an empty keyring, whose agent ends with the test.
func newGPGRepo(t *testing.T) *testrepo.Dir {
	testrepo.RequireProgram(t, "gpg", "gpg-agent", "gpgconf")
	t.Parallel()
	d := testrepo.NewRepo(t)
	d.Env = d.Env.With("GNUPGHOME=" + newSocketDirectory(t))
	writeGPGConfig(d, "gpg-agent.conf", gpgAgentConfig)
	t.Cleanup(func() { d.Run("", "gpgconf", "--kill", "gpg-agent") })
	return d
}

// gpgAgentConfig disables smartcard support and the slow passphrase hash.
const gpgAgentConfig = "disable-scdaemon\ns2k-count 65536\n"

func writeGPGConfig(d *testrepo.Dir, name, content string) {
	d.T.Helper()
	testrepo.RequireNoError(d.T, os.WriteFile(d.Env.Get("GNUPGHOME")+"/"+name, []byte(content), 0o600))
}

// runGPGAt runs gpg with its clock shifted by offset.
func runGPGAt(d *testrepo.Dir, offset time.Duration, args ...string) string {
	d.T.Helper()
	fakeTime := strconv.FormatInt(time.Now().Add(offset).Unix(), 10)
	return runTestGPG(d, "", append([]string{"--faked-system-time", fakeTime}, args...)...)
}

func runTestGPG(d *testrepo.Dir, passphrase string, args ...string) string {
	d.T.Helper()
	options := []string{"--batch", "--pinentry-mode", "loopback", "--passphrase", passphrase}
	return d.Run("", "gpg", append(options, args...)...)
}

// generateGPGKey makes a primary key and any subkeys, each an algorithm and a usage,
// and returns the fingerprints in that order.
func generateGPGKey(d *testrepo.Dir, passphrase string, subkeys ...string) (fingerprints []string) {
	for _, subkey := range subkeys {
		args := []string{"--status-fd", "1", "--quick-generate-key", "test@example.com"}
		if fingerprints != nil {
			args = []string{"--status-fd", "1", "--quick-add-key", fingerprints[0]}
		}
		status := runTestGPG(d, passphrase, append(args, strings.Fields(subkey)...)...)
		_, created, _ := strings.Cut(status, "KEY_CREATED ")
		fingerprints = append(fingerprints, strings.Fields(created)[1])
	}
	return fingerprints
}

// assertGitVerifies has git verify a commit that k signed, and name k as its signer.
func assertGitVerifies(t *testing.T, d *testrepo.Dir, k *Key) {
	t.Helper()
	header := "\ngpgsig " + strings.ReplaceAll(strings.TrimSpace(signAndVerify(t, k)), "\n", "\n ")
	signedCommit := strings.Replace(commit, "\n\n", header+"\n\n", 1)
	id := d.Run(signedCommit, "git", "hash-object", "-t", "commit", "-w", "--stdin")
	d.Git("verify-commit", id)
	if got := d.Git("log", "-1", "--format=%GF", id); got != k.Public().Fingerprint() {
		t.Errorf("git names the signer %s, not %s", got, k.Public().Fingerprint())
	}
}

// assertVerifiesGitCommit verifies a commit that git itself signed.
func assertVerifiesGitCommit(t *testing.T, d *testrepo.Dir, public *Public, signingKey string) {
	t.Helper()
	id := d.Git("commit-tree", "-S"+signingKey, "-m", "signed", d.Git("write-tree"))
	before, rest, _ := strings.Cut(d.Git("cat-file", "commit", id)+"\n", "gpgsig ")
	signature, after, _ := strings.Cut(rest, "SIGNATURE-----\n\n")
	armored := strings.ReplaceAll(signature, "\n ", "\n") + "SIGNATURE-----\n"
	testrepo.RequireNoError(t, public.Verify([]byte(before+"\n"+after), armored))
}

func TestGPGAcceptsGeneratedKeys(t *testing.T) {
	d := newGPGRepo(t)
	k := generateKey(t)
	testrepo.RequireNoError(t, k.Save(d.Join("key"), []byte("sesame")))
	runTestGPG(d, "", "--import", "key.pub")
	assertGitVerifies(t, d, k)
	listing := runTestGPG(d, "", "--with-colons", "--list-keys")
	if strings.Contains(listing, "\nsub:") || !strings.Contains(listing, ":Test (dent8) <test@example.com>:") {
		t.Errorf("gpg lists:\n%s", listing)
	}

	d.Write("commit", commit)
	d.Write("commit.asc", signAndVerify(t, k))
	runGPGAt(d, -26*time.Hour, "--verify", "commit.asc", "commit")

	_, err := loadKey(t, d.Join("key.pub"), Options{Env: d.Env}).Sign([]byte(commit))
	requireRejected(t, err, errGPGCannotSign)
	runTestGPG(d, "sesame", "--import", "key")
	signature := runTestGPG(d, "sesame", "--armor", "--comment", "a header", "--output", "-", "--detach-sign", "commit")
	testrepo.RequireNoError(t, k.Public().Verify([]byte(commit), signature))
}

func TestFutureAndExpiredKeys(t *testing.T) {
	for name, shift := range map[string]time.Duration{"future": 100 * time.Hour, "expired": -1000 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			d := newGPGRepo(t)
			runGPGAt(d, shift, "--quick-generate-key", "test@example.com", "ed25519", "sign", "1d")
			k := loadKey(t, d.Write("key", runGPGAt(d, shift+time.Hour, "--armor", "--export-secret-keys")), Options{})
			d.Write("commit", commit)
			d.Write("commit.asc", signAndVerify(t, k))
			if name == "future" {
				runGPGAt(d, shift+time.Hour, "--verify", "commit.asc", "commit")
				return
			}
			_, err := FromGitConfig("test@example.com", "", Options{Env: d.Env})
			requireRejected(t, err, errNoUsableSecret)
		})
	}
}

func TestExistingGPGKeys(t *testing.T) {
	for name, c := range map[string]struct {
		subkeys     []string
		signerIndex int
	}{
		"ed25519": {subkeys: []string{"ed25519 sign", "cv25519 encr"}, signerIndex: 0},
		"rsa":     {subkeys: []string{"rsa2048 sign"}, signerIndex: 0},
		"ecdsa":   {subkeys: []string{"nistp384 sign"}, signerIndex: 0},
		"subkey":  {subkeys: []string{"ed25519 cert", "ed25519 sign", "ed25519 auth"}, signerIndex: 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := newGPGRepo(t)
			expected := generateGPGKey(d, "", c.subkeys...)[c.signerIndex]
			private := d.Write("private.asc", runTestGPG(d, "", "--armor", "--export-secret-keys"))
			public := d.Write("public.asc", runTestGPG(d, "", "--armor", "--export"))
			configured, err := FromGitConfig("test@example.com", "openpgp", Options{Env: d.Env})
			testrepo.RequireNoError(t, err)
			assertVerifiesGitCommit(t, d, configured.Public(), "test@example.com")
			testrepo.RequireNoError(t, configured.Save(d.Join("saved"), nil))
			if strings.Contains(d.Read("saved"), "PRIVATE") {
				t.Error("the secret was copied")
			}

			writeGPGConfig(d, "gpg.conf", "armor\ntextmode\ndigest-algo SHA1\n")
			for _, path := range []string{private, public, d.Join("saved")} {
				k := loadKey(t, path, Options{Env: d.Env})
				if k.Public().Fingerprint() != expected || k.IsProtected() != (path != private) {
					t.Errorf("%s: key %s, protected %v; expected %s",
						path, k.Public().Fingerprint(), k.IsProtected(), expected)
				}
				assertGitVerifies(t, d, k)
			}
		})
	}
}

func TestSigningKeySelectsSubkey(t *testing.T) {
	d := newGPGRepo(t)
	subkeys := generateGPGKey(d, "", "ed25519 sign", "ed25519 sign", "ed25519 sign")
	for setting, expected := range map[string]string{
		subkeys[0]:       subkeys[2],
		subkeys[0] + "!": subkeys[0],
		"0x" + strings.ToLower(subkeys[1][24:]) + "!": subkeys[1],
	} {
		k, err := FromGitConfig(setting, "", Options{Env: d.Env})
		testrepo.RequireNoError(t, err)
		testrepo.RequireNoError(t, k.Save(d.Join(expected), nil))
		if got := loadKey(t, d.Join(expected), Options{}).Public().Fingerprint(); got != expected {
			t.Errorf("%s chose %s, not %s", setting, got, expected)
		}
	}
	for setting, format := range map[string]string{"nobody@example.com": "", "--version": "", "": "ssh", "id": "x509"} {
		_, err := FromGitConfig(setting, format, Options{Env: d.Env})
		requireRejected(t, err, nil)
	}
}

func TestUnlockPromptsThroughGPGAgent(t *testing.T) {
	d := newGPGRepo(t)
	testrepo.RequireProgram(t, "sh")
	pinentry := d.Write("pinentry", "#!/bin/sh\necho OK\nwhile read -r ask _; do\n"+
		`[ "$ask" = GETPIN ] && echo asked >>"$0.log" && echo D sesame`+"\necho OK\ndone\n")
	writeGPGConfig(d, "gpg-agent.conf", gpgAgentConfig+"pinentry-program "+pinentry)
	subkeys := generateGPGKey(d, "sesame", "ed25519 cert", "ed25519 sign")
	// The export omits the secret of the primary key, as with an offline primary key.
	path := d.Write("subkeys.asc", runTestGPG(d, "sesame", "--armor", "--export-secret-subkeys"))
	file := loadKey(t, path, newPromptOptions(t, "sesame"))
	assertGitVerifies(t, d, file)
	d.Run("", "gpgconf", "--reload", "gpg-agent")

	k, err := FromGitConfig(subkeys[0], "", Options{Env: d.Env})
	testrepo.RequireNoError(t, err)
	testrepo.RequireNoError(t, k.Unlock())
	asked := d.Read("pinentry.log")
	assertGitVerifies(t, d, k)
	if asked != "asked\n" || d.Read("pinentry.log") != asked {
		t.Errorf("by Unlock: %q; in all: %q", asked, d.Read("pinentry.log"))
	}
}
