package citation

// The causes that the external tests assert.
const (
	ErrMissing      = errMissing
	ErrIgnored      = errIgnored
	ErrGitDirectory = errGitDirectory
	ErrNotRegular   = errNotRegular
)
