package contentcheck

import (
	"slices"
	"strings"
)

// isPlaceholder reports whether the non-empty value is example text or one repeated character.
func isPlaceholder(value string) bool {
	hasMarker := containsAnyOf(value, "xxxxx", "XXXXX", "your", "YOUR", "Your", "example", "EXAMPLE",
		"redacted", "REDACTED", "placeholder", "PLACEHOLDER")
	return hasMarker || strings.Trim(value, value[:1]) == ""
}

// isVariableReference reports whether the non-empty value is a shell, template or format string reference, or a mask.
func isVariableReference(value string) bool {
	if containsAnyOf(value, "${", "$(", "{{") || strings.HasPrefix(value, "$env:") {
		return true
	}

	first := value[0]
	switch string([]byte{first, value[len(value)-1]}) {
	case "{}", "[]", "()", "<>", "%%":
		return true
	}
	switch first {
	case '$', ':':
		return consistsOf(value[1:], alphanumeric|underscore)
	case '%':
		return len(value) == 2 || value[1] == '('
	}

	isMask := strings.Trim(value, "*.…•") == ""
	isVariableName := consistsOf(value, upper|digit|underscore) && strings.Contains(value, "_")
	return isMask || isVariableName
}

// isDefaultPassword reports whether password is one that manuals and local development setups commonly use.
func isDefaultPassword(password string) bool {
	password = strings.ToLower(password)
	switch password {
	case "changeme", "changeit", "postgres", "postgresql", "mysql", "mariadb", "mongo", "redis", "rabbitmq",
		"minioadmin", "root", "admin", "guest", "test", "dev", "bar", "x-oauth-basic":
		return true
	}

	qualifiers := []string{"", "my", "mysecret", "db", "pg", "api", "user", "test", "root", "dev"}
	for _, noun := range []string{"password", "passwd", "pass", "pwd", "pw", "secret", "token", "key"} {
		qualifier, hasNoun := strings.CutSuffix(password, noun)
		if !hasNoun || !consistsOf(qualifier, lower|underscore|dash) {
			continue
		}
		if hasAnySuffix(qualifier, "_", "-") || slices.Contains(qualifiers, qualifier) {
			return true
		}
	}
	return false
}

// isLiteralPassword reports whether password is not empty, a placeholder, a reference or a well-known default.
func isLiteralPassword(password string) bool {
	return password != "" && !isPlaceholder(password) && !isVariableReference(password) && !isDefaultPassword(password)
}
