package keyring

import (
	"slices"
	"testing"

	"dent8/gitstore"
	"dent8/identity/key"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func newTestKeyring(t *testing.T) (Keyring, *testrepo.Dir) {
	directory := testrepo.NewRepo(t)
	repo, err := gitstore.Open(directory.Path, directory.Env)
	testrepo.RequireNoError(t, err)
	return Keyring{Repo: repo, Options: key.Options{Env: directory.Env}}, directory
}

func createUserKey(t *testing.T, ring Keyring) (path, fingerprint string) {
	path, err := ring.AllocateUserPath(primitive.SourceHuman)
	testrepo.RequireNoError(t, err)
	created, err := ring.Create(path, "test <test@example.com>")
	testrepo.RequireNoError(t, err)
	return path, created.Public().Fingerprint()
}

func TestAgentKeyIsCreatedOnceWithoutPassphrase(t *testing.T) {
	ring, _ := newTestKeyring(t)
	ring.NewPassphrase = func() ([]byte, error) { return []byte("passphrase"), nil }

	created, err := ring.LoadAgentKey()
	testrepo.RequireNoError(t, err)
	loaded, err := ring.LoadAgentKey()
	testrepo.RequireNoError(t, err)

	expected := created.Public().Fingerprint()
	if actual := loaded.Public().Fingerprint(); actual != expected {
		t.Errorf("fingerprint = %s, expected %s", actual, expected)
	}
	if loaded.IsProtected() {
		t.Error("the agent key has a passphrase")
	}
}

func TestFindCurrentKeyNeverReturnsEarlierKey(t *testing.T) {
	ring, _ := newTestKeyring(t)
	createUserKey(t, ring)
	latestPath, latestFingerprint := createUserKey(t, ring)
	if path, _ := ring.FindCurrentKey(primitive.SourceHuman); path != latestPath {
		t.Errorf("current key = %q, expected %q", path, latestPath)
	}

	testrepo.RequireNoError(t, ring.Retire(latestFingerprint))
	if path, _ := ring.FindCurrentKey(primitive.SourceHuman); path != "" {
		t.Errorf("current key after Retire = %q, expected none", path)
	}
}

func TestListCandidatesPrefersWorkTreeIdentity(t *testing.T) {
	ring, directory := newTestKeyring(t)
	userKeyPath, _ := createUserKey(t, ring)
	keyPath := directory.Write("user's keys/human.key", "")
	_, err := WriteIdentity(ring.Repo.WorkTree, GrantFile{Source: primitive.SourceHuman, KeyPath: keyPath})
	testrepo.RequireNoError(t, err)

	expected := []string{keyPath, keyPath, userKeyPath} // the env file, the grant file, the user's directory
	if actual := ring.ListCandidates(primitive.SourceHuman); !slices.Equal(actual, expected) {
		t.Errorf("candidates = %q, expected %q", actual, expected)
	}
}
