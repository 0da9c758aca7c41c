package contentcheck

import "strings"

// maxKeyHeaderBytes is the distance after "-----BEGIN " within which key material must start. OpenPGP armor headers
// may precede the material.
const maxKeyHeaderBytes = 512

// containsPrivateKey reports whether text has a PEM or OpenPGP private key header followed by key material. The header
// alone is common in documentation.
func containsPrivateKey(text string) bool {
	for {
		_, rest, found := strings.Cut(text, "-----BEGIN ")
		if !found {
			return false
		}
		text = rest

		label, body, _ := strings.Cut(truncateBytes(text, maxKeyHeaderBytes), "-----")
		isPrivate := strings.HasSuffix(strings.TrimSuffix(label, " BLOCK"), "PRIVATE KEY")
		if isPrivate && containsKeyMaterial(body) {
			return true
		}
	}
}

func containsKeyMaterial(body string) bool {
	body, _, hasFooter := strings.Cut(body, "-----END ")
	content := strings.TrimSpace(body)
	if hasFooter && content != "" && consistsOf(content, base64Chars) && !isPlaceholder(content) {
		return true
	}

	for i := 0; i < len(body); i++ {
		run := takeLeading(body[i:], base64Chars)
		classes := collectClasses(run)
		isMixedCase := classes&letters == letters
		isLongEnough := len(run) >= 40 || len(run) >= 24 && classes&digit != 0
		if isMixedCase && isLongEnough && !isPlaceholder(run) {
			return true
		}
		i += len(run)
	}
	return false
}
