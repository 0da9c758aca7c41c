package config

import (
	"path"
	"strings"
	"unicode"
)

// ClaimSuffix ends the name of a queue file that a consumer has renamed.
const ClaimSuffix = ".claim"

// IsQueuePath reports whether name, a slash-separated path from the root of a work tree, is the proposal queue or
// a claim on it. It ignores letter case and format characters, as the file systems of macOS and Windows may.
func IsQueuePath(name string) bool {
	const claimPrefix = ".proposals.jsonl."

	directory, base := path.Split(foldPath(name))
	isClaim := strings.HasPrefix(base, claimPrefix) && strings.HasSuffix(base, ClaimSuffix)
	return directory == Dir+"/" && (isClaim || base == path.Base(QueuePath))
}

// IsDirPath reports whether name is [Dir], under the same equivalence as [IsQueuePath].
func IsDirPath(name string) bool { return foldPath(name) == Dir }

func foldPath(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}
