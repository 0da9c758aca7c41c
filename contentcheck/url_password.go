package contentcheck

import "strings"

// containsURLPassword reports whether text contains scheme://user:password@host with a literal password.
func containsURLPassword(text string) bool {
	for {
		_, rest, found := strings.Cut(text, "://")
		if !found {
			return false
		}
		text = rest

		// Angle brackets are invalid in a URL, so <password> ends the authority.
		authority := cutAtAny(text, "/?# \t\r\n\"`<>\\")
		userInfo, host, _ := strings.CutLast(authority, "@")
		isImageDigest := strings.HasPrefix(host, "sha256:") // name:tag@sha256:digest
		if host != "" && !isImageDigest && hasLiteralPassword(userInfo) {
			return true
		}
	}
}

// hasLiteralPassword reports whether userInfo is user:password with a literal password that differs from the user.
func hasLiteralPassword(userInfo string) bool {
	user, password, _ := strings.Cut(userInfo, ":")
	if !isLiteralPassword(password) || strings.EqualFold(password, user) {
		return false
	}

	// In ${USER:-me}:${PASS}, the first colon belongs to the parameter expansion.
	isExpansion := strings.HasPrefix(user, "${") && strings.HasSuffix(password, "}")
	// In host:8080,me@example.com, the colon precedes a port and unrelated text.
	portLength := countLeading(password, digit)
	isPort := portLength > 0 && strings.IndexAny(password, ",;)]|'") == portLength
	return !isExpansion && !isPort
}

// cutAtAny returns the part of text before the first character in delimiters.
func cutAtAny(text, delimiters string) string {
	if end := strings.IndexAny(text, delimiters); end >= 0 {
		return text[:end]
	}
	return text
}
