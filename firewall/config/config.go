// Package config reads the user-edited TOML files: the tracked config, the per-user and per-clone configs, and policy
// files.
//
// The tracked config is part of the repository and is untrusted: it cannot specify a program, or a ref outside dent8's
// namespaces, and only an unreadable pin or checkpoint prevents it from loading. In the other files an unknown key is
// an error.
package config

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/BurntSushi/toml"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// The TOML parser's memory use is quadratic in the depth of a key, and proportional to the length of a table's name
// times its key count. These limits keep it low for any tracked file.
const (
	maxFileBytes     = 1 << 20
	maxTrackedBytes  = 16 << 10
	maxDotsAndBraces = 1000
	maxBrackets      = 10000
)

// readFile returns the text of the file at path, or nil if the file does not exist.
func readFile(path string, maxBytes int) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()

	return readWithinLimits(path, file, maxBytes)
}

// readWithinLimits returns the text of reader as UTF-8, or an error if it exceeds maxBytes or a limit of the parser.
func readWithinLimits(path string, reader io.Reader, maxBytes int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(fsutil.NewTextReader(reader), int64(maxBytes)+1))
	if len(data) > maxBytes {
		return nil, errcode.Errorf(errcode.LimitExceeded, "%s is over the limit of %d bytes", path, maxBytes)
	}

	dotAndBraceCount := bytes.Count(data, []byte(".")) + bytes.Count(data, []byte("{"))
	if dotAndBraceCount > maxDotsAndBraces || bytes.Count(data, []byte("[")) > maxBrackets {
		return nil, errcode.Errorf(errcode.LimitExceeded,
			"%s is over the limit of %d dots and braces, or that of %d brackets", path, maxDotsAndBraces, maxBrackets)
	}
	return data, err
}

// decodeTOML decodes data into target. An unknown key is an error unless target is a map.
func decodeTOML(path string, data []byte, target any) error {
	metadata, err := toml.NewDecoder(bytes.NewReader(data)).Decode(target)
	if err != nil && bytes.Contains(data, []byte("<<<<<<< ")) {
		return newInvalidFileError(path, "the file contains the markers of an unresolved merge conflict")
	}
	if err != nil {
		return newInvalidFileError(path, "%s", strings.TrimPrefix(err.Error(), "toml: "))
	}

	_, acceptsAnyKey := target.(*map[string]any)
	if unknownKeys := metadata.Undecoded(); len(unknownKeys) > 0 && !acceptsAnyKey {
		return newInvalidFileError(path, "unknown key %q", unknownKeys[0].String()).
			WithHint("docs/configuration.md lists the keys of each file")
	}
	return nil
}

func newInvalidFileError(path, format string, args ...any) *errcode.Error {
	return errcode.Errorf(errcode.InvalidArgument, "%s: "+format, append([]any{path}, args...)...)
}
