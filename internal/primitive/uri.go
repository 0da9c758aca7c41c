package primitive

import (
	"net/url"
	"strings"
)

const uriScheme = "dent8://"

// IsURI reports whether s starts with the scheme of a stream URI.
func IsURI(s string) bool { return strings.HasPrefix(s, uriScheme) }

// URI returns dent8://kind/key/predicate.
func (n Name) URI() string {
	subject := escapeURIPart(n.Subject.Kind) + "/" + escapeURIPart(n.Subject.Key)
	return uriScheme + subject + "/" + escapeURIPart(n.Predicate)
}

func escapeURIPart(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

// ParseURI parses the format that [Name.URI] returns.
func ParseURI(uri string) (Name, error) {
	parts := strings.Split(strings.TrimPrefix(uri, uriScheme), "/")
	if !IsURI(uri) || len(parts) != 3 {
		return Name{}, invalidArgumentf("a URI is dent8://kind/key/predicate").
			WithHint("write a slash inside a part as %%2F")
	}

	for i, part := range parts {
		text, err := url.PathUnescape(part)
		if err != nil {
			return Name{}, invalidArgumentf("invalid URI: %w", err)
		}
		parts[i] = strings.TrimSpace(text)
	}

	name := Name{Subject: Subject{Kind: parts[0], Key: parts[1]}, Predicate: parts[2]}
	return name, name.Validate()
}
