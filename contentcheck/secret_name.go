package contentcheck

import "strings"

// A nameClass specifies how strongly a name indicates that its value is a secret.
type nameClass int

const (
	// ordinaryName is any other name, including those of a secret's metadata, such as TOKEN_URL.
	ordinaryName nameClass = iota
	// ambiguousName contains a word that also has other uses, such as "key".
	ambiguousName
	// vendorName contains the name of a service whose keys have no prefix.
	vendorName
	// secretName ends with a word such as "secret" or "token".
	secretName
	// passwordName ends with a word for a password, whose value need not be random.
	passwordName
)

const maxNameBytes = 64

// takeTrailingName returns the variable, option or key name at the end of text.
func takeTrailingName(text string) string {
	start := len(text)
	for start > 0 && len(text)-start < maxNameBytes && classifyChar(text[start-1])&nameChars != 0 {
		start--
	}
	return text[start:]
}

func classifyName(name string) nameClass {
	normalized := normalizeName(name)
	lastWord := strings.ToLower(takeLastWord(name))
	switch {
	case isPasswordName(name):
		return passwordName
	case isMetadataWord(lastWord), isPublicName(normalized):
		return ordinaryName
	case hasAnySuffix(normalized, "secret", "token", "credential", "credentials", "authorization", "bearer", "apikey",
		"accesskey", "secretkey", "privatekey", "accountkey", "masterkey", "signingkey", "encryptionkey", "authkey",
		"appkey", "licensekey", "subscriptionkey", "keybase", "keydata"):
		return secretName
	case containsVendor(normalized):
		return vendorName
	case containsAnyOf(normalized, "key", "secret", "token", "passw", "auth", "cred", "access", "api", "session"),
		lastWord == "sig", lastWord == "pat", lastWord == "pass":
		return ambiguousName
	}
	return ordinaryName
}

// isPasswordName reports whether name ends with a word for a password, optionally followed by a number.
func isPasswordName(name string) bool {
	name = strings.ToLower(strings.TrimRight(name, "0123456789_"))
	return hasAnySuffix(name, "password", "passwd", "passphrase", "pwd", "_pass", "_pw")
}

// normalizeName returns the letters of name in lower case.
func normalizeName(name string) string {
	normalized := make([]byte, 0, maxNameBytes)
	for i := range len(name) {
		if classifyChar(name[i])&letters != 0 {
			normalized = append(normalized, name[i]|0x20)
		}
	}
	return string(normalized)
}

// takeLastWord returns the last word of a snake_case, kebab-case, dotted or camelCase name.
func takeLastWord(name string) string {
	lastWord := ""
	for i := 0; i < len(name); {
		segment := takeSegment(name[i:])
		if segment != "" && !consistsOf(segment, digit) {
			lastWord = segment
		}
		i += max(1, len(segment))
	}
	return lastWord
}

// isMetadataWord reports whether a name that ends with word identifies or locates something instead of containing it.
func isMetadataWord(word string) bool {
	switch word {
	case "id", "ids", "uuid", "arn", "name", "url", "uri", "host", "endpoint", "file", "path", "dir", "version",
		"release", "commit", "sha", "rev", "revision", "ref", "tag", "branch", "hash", "digest", "checksum",
		"fingerprint", "thumbprint", "account", "zone", "project", "org", "tenant", "author", "address":
		return true
	}
	return false
}

// isPublicName reports whether the normalized name denotes a key or token that is not confidential.
func isPublicName(normalized string) bool {
	return containsAnyOf(normalized, "publickey", "pubkey", "publishable", "sitekey", "cachekey", "idempotency",
		"hostkey", "gpgkey", "recvkey", "partitionkey", "primarykey", "objectkey", "pagetoken", "publictoken")
}

func containsVendor(normalized string) bool {
	return containsAnyOf(normalized,
		"adafruit", "adobe", "airtable", "algolia", "alibaba", "artifactory", "asana", "atlassian", "beamer",
		"bintray", "bitbucket", "bittrex", "cloudflare", "codecov", "cohere", "coinbase", "confluence", "confluent",
		"contentful", "contribsys", "datadog", "discord", "droneci", "dropbox", "etsy", "facebook", "fastly",
		"finicity", "finnhub", "flickr", "freshbooks", "gitter", "gocardless", "heroku", "hubspot", "intercom",
		"jfrog", "jira", "kraken", "kucoin", "launchdarkly", "linear", "linkedin", "looker", "mailchimp", "mailgun",
		"mapbox", "mattermost", "meraki", "messagebird", "mistral", "netlify", "newrelic", "nytimes", "okta",
		"pagerduty", "plaid", "postmark", "privateai", "sendbird", "sentry", "snyk", "sonar", "squarespace", "sumo",
		"travis", "twilio", "twitch", "twitter", "typeform", "vercel", "yandex", "zendesk")
}
