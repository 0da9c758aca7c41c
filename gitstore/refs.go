package gitstore

import (
	"errors"
	"fmt"
	"strings"

	"dent8/internal/errcode"
)

// errInvalidRefValue means that a ref exists but is damaged or symbolic.
var errInvalidRefValue = errors.New("does not contain a commit id")

// A refStore is a ref backend: fileRefStore for git's default format, and commandRefStore for all others.
type refStore interface {
	readRef(name string) (ID, error)
	listRefs(prefix string) (map[string]ID, error)
	updateRef(name string, oldID, newID ID) error
	// lockPath returns the file whose existence prevents other processes from updating the ref.
	lockPath(name string) string
}

// ReadRef returns the target of the ref name, or "" if it does not exist. A damaged or symbolic ref is an error.
func (r *Repo) ReadRef(name string) (ID, error) {
	if err := validateRefName(name); err != nil {
		return "", err
	}
	return r.refs.readRef(name)
}

// ListRefs returns, by full name, the refs whose names start with prefix, which must start with "refs/". It omits
// damaged and symbolic refs.
func (r *Repo) ListRefs(prefix string) (map[string]ID, error) {
	if err := validateRefName(prefix + "x"); err != nil {
		return nil, err
	}
	return r.refs.listRefs(prefix)
}

// UpdateRef durably changes the ref name from oldID to newID, or returns [ErrMoved]. An empty oldID requires that the
// ref does not exist, and an empty newID deletes it. It waits for a lock that git owns, and removes a stale one.
func (r *Repo) UpdateRef(name string, oldID, newID ID) error {
	if err := validateRefName(name); err != nil {
		return err
	}
	for _, id := range []ID{oldID, newID} {
		if id == "" {
			continue
		}
		if err := r.format.validateIDs(id); err != nil {
			return err
		}
	}

	if oldID == "" && newID == "" {
		return checkRefValue(r.refs, name, "")
	}
	return r.refs.updateRef(name, oldID, newID)
}

// checkRefValue returns [ErrMoved] unless the ref name points to expected.
func checkRefValue(store refStore, name string, expected ID) error {
	actual, err := store.readRef(name)
	if err != nil {
		return err
	}
	if actual != expected {
		return fmt.Errorf("%s: %w", name, ErrMoved)
	}
	return nil
}

// validateRefName applies the rules of git check-ref-format.
func validateRefName(name string) error {
	hasValidEnds := strings.HasPrefix(name, "refs/") && !strings.HasSuffix(name, ".")
	hasInvalidSequence := containsAny(name+"/", "..", "//", "/.", ".lock/", "@{")
	hasInvalidCharacter := strings.ContainsFunc(name, func(c rune) bool {
		return c <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", c)
	})
	if !hasValidEnds || hasInvalidSequence || hasInvalidCharacter {
		return errcode.Errorf(errcode.InvalidArgument, "%q is not a valid ref name", name)
	}
	return nil
}

func newSymbolicRefError(name string) error {
	return errcode.Errorf(errcode.StoreUnavailable, "%s %w: it is a symbolic ref", name, errInvalidRefValue).
		WithHint("remove it with `git symbolic-ref --delete %s`", name)
}
