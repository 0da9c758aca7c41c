// Package keyring locates and creates key files, and writes the files that load an identity into a shell.
//
// These files confer no authority. They only select a key, and the log defines what that key is authorized to do.
package keyring

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/identity/key"
	"dent8/internal/errcode"
)

// A Keyring provides the keys that are available to one user in one repository.
type Keyring struct {
	Repo *gitstore.Repo
	key.Options
	// NewPassphrase prompts for the passphrase of a new key. If it is nil or returns nothing, the key is unencrypted.
	NewPassphrase func() ([]byte, error)
}

// Load reads the key file at path.
func (r Keyring) Load(path string) (*key.Key, error) { return key.Load(path, r.Options) }

// LoadAgentKey returns the clone's agent key. It creates the key, without a passphrase, on first use.
func (r Keyring) LoadAgentKey() (*key.Key, error) {
	stateDir := state.ForRepo(r.Repo)
	path := stateDir.Path(state.AgentKey)
	if _, err := os.Stat(path); err == nil {
		return r.Load(path)
	}

	if err := stateDir.CreateParents(state.AgentKey); err != nil {
		return nil, err
	}
	r.NewPassphrase = nil
	agentKey, err := r.LoadOrCreate(path, "dent8 agent")
	if err == nil {
		// This fails if another user created the file first, because only the owner can change its mode.
		_ = r.Repo.ApplySharedPermissions(path)
	}
	return agentKey, err
}

// LoadOrCreate reads the key at path, or creates one for holder if the file does not exist.
func (r Keyring) LoadOrCreate(path, holder string) (*key.Key, error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return r.Load(path)
	}

	created, err := r.Create(path, holder)
	if errors.Is(err, fs.ErrExist) { // a concurrent process created it
		return r.Load(path)
	}
	return created, err
}

// Create generates a key for holder, saves it at path and returns it unlocked. It never overwrites a file.
func (r Keyring) Create(path, holder string) (*key.Key, error) {
	generated, err := key.Generate(removeUserIDDelimiters(holder))
	if err != nil {
		return nil, err
	}

	var passphrase []byte
	if r.NewPassphrase != nil {
		passphrase, err = r.NewPassphrase()
		if err != nil {
			return nil, err
		}
	}
	return generated, generated.Save(path, passphrase)
}

// removeUserIDDelimiters removes the characters that delimit the parts of an OpenPGP user ID.
func removeUserIDDelimiters(holder string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("()<>", r) {
			return -1
		}
		return r
	}, holder)
}

// resolveUserPath returns the path of name in the user's config directory.
func (r Keyring) resolveUserPath(name string) (string, error) {
	directory := r.Env.ConfigDir()
	if directory == "" {
		return "", errcode.Errorf(errcode.StoreUnavailable,
			"cannot locate the directory for keys: neither HOME nor XDG_CONFIG_HOME is set")
	}
	return filepath.Join(directory, name), nil
}

// IssuerPath returns the path of the user's default issuer key, which may not exist.
func (r Keyring) IssuerPath() (string, error) { return r.resolveUserPath("issuer.key") }

// FileName returns source as it appears in the names of key files and grant files.
func FileName(source string) string { return strings.ReplaceAll(source, ":", "_") }

// ListUserKeys returns the paths of the key files in the user's config directory.
func (r Keyring) ListUserKeys() []string {
	directory, err := r.resolveUserPath("keys")
	if err != nil {
		return nil
	}
	return listKeyFiles(directory)
}

// ListCandidates returns the paths of the key files that may contain the identity of source, most likely first. It
// searches the current work tree, the main work tree and the user's config directory.
func (r Keyring) ListCandidates(source string) []string {
	workTrees := []string{r.Repo.WorkTree}
	allWorkTrees, _ := r.Repo.ListWorkTrees() // after an error, the other locations are still searched
	if len(allWorkTrees) > 0 && allWorkTrees[0] != r.Repo.WorkTree {
		workTrees = append(workTrees, allWorkTrees[0])
	}

	var paths []string
	for _, workTree := range workTrees {
		if workTree == "" {
			continue
		}
		paths = append(paths, readEnvKeyPath(workTree, source), readGrantKeyPath(workTree, source))
		paths = append(paths, listKeyFiles(filepath.Join(workTree, config.Dir, "identities"))...)
	}
	paths = append(paths, r.ListUserKeys()...)

	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

func listKeyFiles(directory string) []string {
	entries, _ := os.ReadDir(directory) // a missing directory has no keys

	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".key") {
			paths = append(paths, filepath.Join(directory, entry.Name()))
		}
	}
	return paths
}
