package key

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

const commit = "tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904\n" +
	"author Test <test@example.com> 1700000000 +0000\ncommitter Test <test@example.com> 1700000000 +0000\n\nassert\n"

func generateKey(t testing.TB) *Key {
	t.Helper()
	k, err := Generate("Test (dent8) <test@example.com>")
	testrepo.RequireNoError(t, err)
	return k
}

func loadKey(t testing.TB, path string, opts Options) *Key {
	t.Helper()
	k, err := Load(path, opts)
	testrepo.RequireNoError(t, err)
	return k
}

// signAndVerify signs commit, and checks the signature as a reader of the log would.
func signAndVerify(t testing.TB, k *Key) string {
	t.Helper()
	signature, err := k.Sign([]byte(commit))
	testrepo.RequireNoError(t, err)
	public, err := ParsePublic(k.Public().String())
	testrepo.RequireNoError(t, err)
	testrepo.RequireNoError(t, public.Verify([]byte(commit), signature))
	if public.Fingerprint() != k.Public().Fingerprint() {
		t.Fatalf("the fingerprint %s became %s on the wire", k.Public().Fingerprint(), public.Fingerprint())
	}
	if public.Verify([]byte(commit+"x"), signature) == nil {
		t.Fatal("the signature is valid for another payload")
	}
	return signature
}

// newPromptOptions returns options that answer each prompt with the next of the answers.
func newPromptOptions(t *testing.T, answers ...string) Options {
	t.Cleanup(func() {
		if len(answers) > 0 {
			t.Errorf("never asked for %q", answers)
		}
	})
	return Options{Passphrase: func(prompt string) ([]byte, error) {
		if len(answers) == 0 {
			t.Fatalf("one prompt too many: %s", prompt)
		}
		answer := answers[0]
		answers = answers[1:]
		return []byte(answer), nil
	}}
}

// requireRejected requires an identity-rejected error that wraps cause, unless cause is nil.
func requireRejected(t *testing.T, err, cause error) {
	t.Helper()
	if !errcode.Is(err, errcode.IdentityRejected) || (cause != nil && !errors.Is(err, cause)) {
		t.Fatalf("got %v, expected identity-rejected with the cause %v", err, cause)
	}
}

func TestSaveAndLoad(t *testing.T) {
	d := testrepo.New(t)
	k := generateKey(t)
	path := d.Join("keys/a.key")
	testrepo.RequireNoError(t, k.Save(path, nil))
	for name, expected := range map[string]fs.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		if info, _ := os.Stat(name); info.Mode().Perm() != expected && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
	for _, name := range []string{path, path + ".pub"} {
		if public, err := ReadPublic(name); err != nil || public.String() != k.Public().String() {
			t.Errorf("ReadPublic(%s) = %v, %v", name, public, err)
		}
	}
	loaded := loadKey(t, path, Options{})
	if loaded.IsProtected() {
		t.Error("a key without a passphrase is protected")
	}
	signAndVerify(t, loaded)
	if exported, _ := loaded.Export(); exported != d.Read("keys/a.key.pub") {
		t.Errorf("the export differs from the .pub file:\n%s", exported)
	}
	requireRejected(t, loaded.Save(d.Join("copy"), nil), errAlreadySaved)
}

func TestLoadAcceptsTextEncodings(t *testing.T) {
	d := testrepo.New(t)
	k := generateKey(t)
	testrepo.RequireNoError(t, k.Save(d.Join("key"), nil))
	clean := d.Read("key")
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for name, content := range map[string]string{
		"crlf":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(clean),
		"bom":              "\ufeff" + clean,
		"utf16":            wide,
		"indented":         strings.ReplaceAll("\n"+clean, "\n", "\n  "),
	} {
		loaded := loadKey(t, d.Write(name, content), Options{})
		signAndVerify(t, loaded)
		if loaded.Public().String() != k.Public().String() {
			t.Errorf("%s: another key", name)
		}
	}
}

func TestLoadRejectsInvalidFiles(t *testing.T) {
	d := testrepo.New(t)
	testrepo.RequireNoError(t, generateKey(t).Save(d.Join("key"), nil))
	clean := d.Read("key")
	for content, cause := range map[string]error{
		"":                                   errUnknownFormat,
		clean[:len(clean)/2]:                 nil,
		clean + clean:                        errNotExactlyOneKey,
		strings.Repeat("a", maxFileBytes+1):  errFileTooLarge,
		strings.ReplaceAll(clean, "\n", " "): nil,
	} {
		_, err := Load(d.Write("invalid", content), Options{})
		requireRejected(t, err, cause)
	}
	if _, err := Load(d.Join("missing"), Options{}); !errors.Is(err, fs.ErrNotExist) || errcode.From(err).Hint == "" {
		t.Errorf("a missing file gives %v", err)
	}
	_, err := Load(clean, Options{})
	requireRejected(t, err, errKeyInsteadOfPath)
	if strings.Contains(err.Error(), "BEGIN") {
		t.Error("the message repeats the key")
	}
}

func TestOneConcurrentSaveSucceeds(t *testing.T) {
	path := testrepo.New(t).Join("keys/agent.key")
	var group sync.WaitGroup
	seen := make([]string, 8)
	for i := range seen {
		k := generateKey(t)
		group.Go(func() {
			err := k.Save(path, nil)
			if errors.Is(err, fs.ErrExist) {
				k, err = Load(path, Options{})
			}
			if err != nil {
				t.Error(err)
				return
			}
			seen[i] = k.Public().Fingerprint()
		})
	}
	group.Wait()
	winner := loadKey(t, path+".pub", Options{}).Public().Fingerprint()
	for _, fingerprint := range seen {
		if fingerprint != winner {
			t.Fatalf("the .pub file has %s, but the savers ended with %v", winner, seen)
		}
	}
}

func TestPassphrase(t *testing.T) {
	path := testrepo.New(t).Join("key")
	k := generateKey(t)
	testrepo.RequireNoError(t, k.Save(path, []byte("sesame")))
	signAndVerify(t, k)
	if !k.IsProtected() {
		t.Error("the saved key is not protected")
	}
	loaded := loadKey(t, path, newPromptOptions(t, "wrong", "sesame"))
	signAndVerify(t, loaded)
	signAndVerify(t, loaded)
	if !loaded.IsProtected() || loaded.Unlock() != nil {
		t.Error("unlocking changed the key")
	}
	requireRejected(t, loadKey(t, path, newPromptOptions(t, "a", "", "c")).Unlock(), errWrongPassphrase)
	requireRejected(t, loadKey(t, path, Options{}).Unlock(), errNoTerminal)
}

func TestIsPrivate(t *testing.T) {
	d := testrepo.New(t)
	testrepo.RequireNoError(t, generateKey(t).Save(d.Join("key"), nil))
	private := d.Read("key")
	for _, lineBreak := range []string{"\n", "\r\n", "\n+", "\n    ", `\n`} {
		if !IsPrivate([]byte("key: " + strings.ReplaceAll(private, "\n", lineBreak))) {
			t.Errorf("missed with line break %q", lineBreak)
		}
	}
	for _, content := range []string{
		"", d.Read("key.pub"), "Comment: " + privateKeyComment, strings.Replace(private, "dent8", "other", 1),
	} {
		if IsPrivate([]byte(content)) {
			t.Errorf("IsPrivate(%q) is true", content)
		}
	}
}

func BenchmarkLoadAndSign(b *testing.B) {
	path := testrepo.New(b).Join("key")
	testrepo.RequireNoError(b, generateKey(b).Save(path, nil))
	for b.Loop() {
		_, err := loadKey(b, path, Options{}).Sign([]byte(commit))
		testrepo.RequireNoError(b, err)
	}
}
