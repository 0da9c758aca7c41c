package citation

import "errors"

// A pathError is the reason why a path is not read. Its value is a predicate whose subject is the path.
type pathError string

const (
	errMissing          pathError = "does not exist"
	errIgnored          pathError = "is ignored by git"
	errOutsideWorkTree  pathError = "leads out of the work tree"
	errGitDirectory     pathError = "is inside a git directory"
	errNestedRepository pathError = "is inside a submodule or another repository"
	errNotRegular       pathError = "is not a regular file"
	errTooManySymlinks  pathError = "leads through too many symbolic links"
	errTooLarge         pathError = "is over the limit of 16 MiB for a cited file"
	errReplaced         pathError = "was replaced while being read"
	errNotTracked       pathError = "matches no tracked file"
)

func (e pathError) Error() string {
	return "the path " + string(e)
}

func isPathError(err error) bool {
	_, ok := errors.AsType[pathError](err)
	return ok
}
