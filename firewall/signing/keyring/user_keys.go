package keyring

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dent8/identity/key"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

// A userKeyFile is one of the user's key files for a source: SOURCE.key has number 1, and SOURCE-N.key number N.
type userKeyFile struct {
	path   string
	number int
}

// listUserKeyFiles returns the user's key files for a source, in the order in which they were created.
func (r Keyring) listUserKeyFiles(source string) []userKeyFile {
	var files []userKeyFile
	for _, path := range r.ListUserKeys() {
		name := strings.TrimSuffix(filepath.Base(path), ".key")
		if name == FileName(source) {
			files = append(files, userKeyFile{path: path, number: 1})
			continue
		}

		digits, hasPrefix := strings.CutPrefix(name, FileName(source)+"-")
		if number, err := strconv.Atoi(digits); hasPrefix && err == nil && number > 1 {
			files = append(files, userKeyFile{path: path, number: number})
		}
	}

	slices.SortFunc(files, func(a, b userKeyFile) int { return a.number - b.number })
	return files
}

// FindCurrentKey returns the path and the fingerprint of the user's latest key for a source, or empty strings if it
// is missing, unreadable or retired. It never returns an earlier key: a rotation in any repository may have replaced
// that one, and release 0.1 left no other record of a rotation.
func (r Keyring) FindCurrentKey(source string) (path, fingerprint string) {
	files := r.listUserKeyFiles(source)
	if len(files) == 0 {
		return "", ""
	}

	path = files[len(files)-1].path
	public, err := key.ReadPublic(path)
	if err != nil || r.IsRetired(public.Fingerprint()) {
		return "", ""
	}
	return path, public.Fingerprint()
}

// FindUserKey returns the path of the user's key file for a source that has the fingerprint, or "".
func (r Keyring) FindUserKey(source, fingerprint string) string {
	for _, file := range r.listUserKeyFiles(source) {
		if hasFingerprint(file.path, fingerprint) {
			return file.path
		}
	}
	return ""
}

// AllocateUserPath returns the path for a new key of a source. The keys serve every repository, so none is
// overwritten, and the new number is above all existing ones.
func (r Keyring) AllocateUserPath(source string) (string, error) {
	name := FileName(source)
	if files := r.listUserKeyFiles(source); len(files) > 0 {
		name = fmt.Sprintf("%s-%d", name, files[len(files)-1].number+1)
	}
	return r.resolveUserPath(filepath.Join("keys", name+".key"))
}

// Retire records that the user has rotated or revoked one of their keys, so that no other repository grants it.
// It does nothing for a key that is not one of the user's.
func (r Keyring) Retire(fingerprint string) error {
	if !slices.ContainsFunc(r.ListUserKeys(), func(path string) bool { return hasFingerprint(path, fingerprint) }) {
		return nil
	}

	path, err := r.getRetirementPath(fingerprint)
	if err == nil {
		err = fsutil.WriteFile(path, []byte(fingerprint+"\n"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("record key %s as retired: %w", fingerprint, err)
	}
	return nil
}

// IsRetired reports whether [Keyring.Retire] has recorded the key.
func (r Keyring) IsRetired(fingerprint string) bool {
	path, err := r.getRetirementPath(fingerprint)
	if err != nil {
		return false
	}
	_, err = os.Stat(path)
	return err == nil
}

// getRetirementPath hashes the fingerprint, since that of an SSH key may contain a slash.
func (r Keyring) getRetirementPath(fingerprint string) (string, error) {
	return r.resolveUserPath(filepath.Join("keys", primitive.Sum(fingerprint).Short()+".retired"))
}

func hasFingerprint(path, fingerprint string) bool {
	public, err := key.ReadPublic(path)
	return err == nil && public.Fingerprint() == fingerprint
}
