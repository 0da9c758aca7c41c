package contentcheck

import "strings"

const (
	kindPassword = "a literal password"
	kindSecret   = "a literal secret"

	minPasswordLength = 6
	// maxAssignmentBytes limits how much text after a name is examined, which keeps the search linear.
	maxAssignmentBytes = 160

	quoteChars = "\"'`"
)

// An assignment is a name and the text of its value.
type assignment struct {
	name string
	// value is the rest of the text, from the first character of the value.
	value string
	// quote is the opening quotation mark of the value, or "".
	quote string
	// operator is, for example, "=", ":" or "is". It is " " between an option or scheme and its argument.
	operator string
	// isCompact is true if there is no white space around the operator, as in a shell or a connection string.
	isCompact bool
}

// matchAssignment returns the kind of the secret that after assigns to the name at the end of before, or "".
func matchAssignment(before, after string) string {
	if len(after) <= minPasswordLength || isOrdinaryWordBreak(before, after) {
		return ""
	}
	parsed, ok := parseAssignment(before, truncateBytes(after, maxAssignmentBytes))
	if !ok {
		return ""
	}

	if parsed.isUserOption() {
		if hasLiteralPassword(parsed.takeWord()) && isCurlArgument(before) {
			return kindPassword
		}
		return ""
	}
	return parsed.classifyValue()
}

// isOrdinaryWordBreak is the fast path for most words: the name continues, or a space and another word follow.
func isOrdinaryWordBreak(before, after string) bool {
	if after[0] != ' ' {
		return classifyChar(after[0])&nameChars != 0
	}
	if classifyChar(after[1])&alphanumeric == 0 {
		return false
	}
	return takeOperator(after[1:]) == "" && !acceptsArgument(before)
}

func parseAssignment(before, after string) (parsed assignment, ok bool) {
	rest := strings.TrimLeft(after, "\"'`]* \t")
	operator := takeOperator(rest)
	rest = rest[len(operator):]
	if operator == "" {
		if after[0] != ' ' || !acceptsArgument(before) {
			return assignment{}, false
		}
		operator = " "
		rest = after
	}

	rest = strings.TrimLeft(rest, " \t")
	value := strings.TrimLeft(rest, quoteChars)
	if len(value) < minPasswordLength {
		return assignment{}, false
	}
	return assignment{
		name:      takeTrailingName(before),
		value:     value,
		quote:     truncateBytes(rest[:len(rest)-len(value)], 1),
		operator:  operator,
		isCompact: len(after)-len(rest) == len(operator),
	}, true
}

// takeOperator returns the assignment operator at the start of text, or "". Besides those of programming and
// configuration languages, it accepts the separators in <name>value, set("name", "value"), name || "value",
// key="name" value="value" and "the name is value".
func takeOperator(text string) string {
	if text == "" {
		return ""
	}
	switch text[0] {
	case '=', ':', '?', '|', '>', ',':
		length := len(text) - len(strings.TrimLeft(text, "=:?|>,"))
		switch operator := text[:length]; operator {
		case "=", ":", ":=", "::=", ":::=", "?=", "=>", "||", ">", ",":
			return operator
		}
	case 'i':
		if strings.HasPrefix(text, "is ") {
			return "is"
		}
	case 'v':
		if strings.HasPrefix(text, "value=") {
			return "value="
		}
	}
	return ""
}

// acceptsArgument reports whether text ends with a command-line option or an HTTP bearer scheme.
func acceptsArgument(text string) bool {
	name := takeTrailingName(text)
	return name[0] == '-' || len(name) == len("bearer") && strings.EqualFold(name, "bearer")
}

// isCurlArgument reports whether a curl command starts shortly before the end of text. Other programs use -u for
// user:group.
func isCurlArgument(text string) bool {
	return strings.Contains(text[max(0, len(text)-maxAssignmentBytes):], "curl")
}

func (a assignment) isUserOption() bool {
	return a.name == "-u" || a.name == "--user"
}

// takeWord returns the value up to its closing quotation mark or, if it is unquoted, up to a delimiter.
func (a assignment) takeWord() string {
	if a.quote != "" {
		return cutAtAny(a.value, a.quote+"\r\n\\")
	}
	word := cutAtAny(a.value, " \t\r\n;&,<\\—–“”’。，"+quoteChars)
	word = strings.TrimRight(word, ".:?*|")
	if strings.ContainsAny(word, "([{") {
		return word
	}
	return strings.TrimRight(word, ".)]}") // these brackets were opened before the name
}

// classifyValue returns the kind of secret that the value is, or "".
func (a assignment) classifyValue() string {
	token := a.takeToken()
	// This check is cheaper than classifyName, and ends the search in ordinary text.
	if !isRandomToken(token) && !isPasswordName(a.name) {
		return ""
	}

	class := classifyName(a.name)
	// A comma also separates the items of a list, so the name alone is weak evidence.
	if a.operator == "," && a.quote == "" {
		class = min(class, vendorName)
	}
	if class == passwordName && a.isPassword() {
		return kindPassword
	}
	if class != ordinaryName && isSecretValue(class, token) {
		return kindSecret
	}
	return ""
}

// takeToken returns the leading token characters of the value, after any HTTP authentication scheme.
func (a assignment) takeToken() string {
	token := takeLeading(a.value, tokenChars)
	isScheme := strings.EqualFold(token, "basic") || strings.EqualFold(token, "token")
	if isScheme && strings.HasPrefix(a.value[len(token):], " ") {
		token = takeLeading(a.value[len(token)+1:], tokenChars)
	}

	isCall := strings.HasPrefix(a.value[len(token):], "(")
	if isCall {
		return ""
	}
	return strings.TrimRight(token, ".")
}

// isPassword reports whether the value is a password that a person may have chosen.
func (a assignment) isPassword() bool {
	word := a.takeWord()
	if len(word) < minPasswordLength || strings.Contains(word, " ") || !isLiteralPassword(word) || isLocator(word) {
		return false
	}
	if a.quote == "" && isExpression(word) {
		return false
	}
	// Without a closing tag, <password> is a placeholder and not an XML element.
	if a.operator == ">" && !strings.HasPrefix(a.value[len(word):], "</") {
		return false
	}

	isExplicit := a.operator == "=" && a.isCompact || a.quote != "" && a.quote != "`" && a.operator != ","
	classes := collectClasses(word)
	if classes&digit != 0 && classes&letters != 0 {
		// In prose, the value is often an algorithm or a description, as in "the password is 128-bit".
		isTechnicalTerm := containsAnyOf(strings.ToLower(word), "base64", "sha1", "sha2", "sha-", "sha5", "md5",
			"argon2", "pbkdf2", "aes", "utf", "1password")
		isCompoundWord := !isExplicit && consistsOf(word, lower|digit|dash) && strings.Contains(word, "-")
		return !isTechnicalTerm && !isCompoundWord
	}

	// Without digits, a password is indistinguishable from a setting or an identifier unless the syntax is explicit.
	isIdentifier := consistsOf(word, nameChars) && containsAnyOf(strings.ToLower(word), "passw", "_", ".")
	return isExplicit && len(word) >= 8 && !isIdentifier && !isSettingKeyword(word)
}

func isSettingKeyword(word string) bool {
	switch strings.ToLower(word) {
	case "required", "optional", "disabled", "undefined", "encrypted", "anything", "whatever", "something":
		return true
	}
	return false
}

// isExpression reports whether the unquoted word is code, such as a call, an index or a member access.
func isExpression(word string) bool {
	identifier := takeLeading(strings.TrimPrefix(word, "$"), nameChars)
	rest := strings.TrimPrefix(word, "$")[len(identifier):]
	if word[0] == '$' && len(identifier) >= 4 && consistsOf(identifier, upper|underscore) {
		return true // a shell variable with a suffix
	}

	isCallOrIndex := strings.IndexAny(rest, "([{") == 0
	isMemberAccess := strings.Contains(identifier, ".") && rest == ""
	return (isCallOrIndex || isMemberAccess) && !isRandom(identifier, 4)
}

// isLocator reports whether value is a URL, a path or a secret manager's reference.
func isLocator(value string) bool {
	if strings.Contains(value, "://") || strings.HasPrefix(value, "arn:") {
		return true
	}
	if !strings.Contains(value, "/") {
		return false
	}

	// A slash also occurs in base64, whose segments are not words.
	wordCount := 0
	for segment := range strings.SplitSeq(value, "/") {
		isLowerCase := collectClasses(segment)&upper == 0
		if isLowerCase && measureText(segment).wordCharCount*2 > len(segment) {
			wordCount++
		}
	}
	return wordCount >= 2 || measureText(value).isMostlyWords()
}

// isRandomToken reports whether token is long and random enough to be a generated secret.
func isRandomToken(token string) bool {
	return len(token) >= 10 && isRandom(token, 8)
}

// isSecretValue reports whether token is a secret when assigned to a name of the given class.
func isSecretValue(class nameClass, token string) bool {
	if !isRandomToken(token) || isPlaceholder(token) || isLocator(token) {
		return false
	}
	if isUUID(token) {
		return class >= vendorName
	}
	if class >= secretName {
		return true
	}

	isAbbreviatedHash := len(token) < 16 && consistsOf(token, hexDigit)
	isDigest := strings.HasPrefix(token, "sha256-") || strings.HasPrefix(token, "sha512-")
	return !isObjectHash(token) && !isAbbreviatedHash && !isDigest && isRandom(token, 12)
}

// findNamedValue returns a kind if value is one random token and one of names is only the name of a secret.
func findNamedValue(names []string, value string) string {
	if !consistsOf(value, tokenChars) || isObjectHash(value) || !isSecretValue(secretName, value) {
		return ""
	}
	for _, name := range names {
		if len(name) <= maxNameBytes && consistsOf(name, nameChars) && classifyName(name) >= secretName {
			return kindSecret
		}
	}
	return ""
}
