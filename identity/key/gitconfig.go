package key

import (
	"path/filepath"
	"strings"
	"unicode"

	"dent8/internal/fsutil"
)

// literalKeyPrefix marks a user.signingkey that is an SSH public key and not a path.
const literalKeyPrefix = "key::"

// GitSettings provides the git configuration of one repository. An unset value is "".
type GitSettings interface {
	// ReadValue returns the value of the config key name.
	ReadValue(name string) string
	// ReadPath is ReadValue, with ~ and %(prefix) expanded.
	ReadPath(name string) string
	// ReadCommitter returns the committer as "Name <email>".
	ReadCommitter() string
	// Directory returns the directory against which git resolves relative paths.
	Directory() string
}

func (o Options) readGitPath(name string) string {
	if o.Git == nil {
		return ""
	}
	return o.Git.ReadPath(name)
}

func (o Options) getGitDirectory() string {
	if o.Git == nil {
		return ""
	}
	return o.Git.Directory()
}

// ReadSigningKey returns the user.signingkey that git would use: the configured one, or else the committer for OpenPGP
// and the first line from gpg.ssh.defaultKeyCommand for SSH. opts.Git must be set.
func ReadSigningKey(opts Options) (string, error) {
	isSSH := opts.Git.ReadValue("gpg.format") == "ssh"
	signingKey := opts.Git.ReadValue("user.signingkey")
	switch {
	case isSSH && signingKey != "":
		return opts.Git.ReadPath("user.signingkey"), nil
	case signingKey != "":
		return signingKey, nil
	case !isSSH:
		return opts.Git.ReadCommitter(), nil
	}

	// Like git, split the command without a shell and expand nothing.
	command := opts.Git.ReadValue("gpg.ssh.defaultKeyCommand")
	words := splitCommand(command)
	if len(words) == 0 {
		return "", nil
	}
	stdout, err := opts.runProgram(words[0], nil, words[1:]...)
	if err != nil {
		return "", identityRejectedf("gpg.ssh.defaultKeyCommand %q failed: %w", command, err)
	}

	firstLine, _, _ := strings.Cut(string(stdout), "\n")
	return literalKeyPrefix + strings.TrimPrefix(firstLine, literalKeyPrefix), nil
}

// splitCommand splits command at unquoted whitespace. A backslash escapes the next character, except in single quotes.
func splitCommand(command string) []string {
	var (
		words     []string
		word      strings.Builder
		openQuote rune
		isEscaped bool
		isInWord  bool
	)
	for _, r := range command + " " {
		switch {
		case isEscaped:
			word.WriteRune(r)
			isEscaped = false
		case openQuote == 0 && unicode.IsSpace(r):
			if isInWord {
				words = append(words, word.String())
			}
			word.Reset()
			isInWord = false
			continue
		case r == '\\' && openQuote != '\'':
			isEscaped = true
		case openQuote == 0 && (r == '\'' || r == '"'):
			openQuote = r
		case r == openQuote:
			openQuote = 0
		default:
			word.WriteRune(r)
		}
		isInWord = true
	}
	return words
}

// FromGitConfig returns the key that git signs with, given its user.signingkey
// and gpg.format. It may run gpg, but never prompts. [Key.Save] of the result
// writes no secret, only a reference that [Load] resolves.
func FromGitConfig(signingKey, format string, opts Options) (*Key, error) {
	signingKey = strings.TrimSpace(signingKey)
	switch {
	case signingKey == "":
		return nil, identityRejectedf("git has no user.signingkey").
			WithHint("set one with `git config user.signingkey KEY`")
	case format == "" || format == "openpgp":
		return findGPGKey(signingKey, opts)
	case format == "ssh":
		return loadSSHSigningKey(signingKey, opts)
	default:
		return nil, identityRejectedf("git's gpg.format is %q, and dent8 signs only with openpgp and ssh keys", format)
	}
}

func loadSSHSigningKey(setting string, opts Options) (*Key, error) {
	literal, hasKeyPrefix := strings.CutPrefix(setting, literalKeyPrefix)
	if hasKeyPrefix || strings.HasPrefix(setting, "ssh-") {
		return parseKeyFile([]byte(literal), "in user.signingkey", opts)
	}

	path := setting
	if rest, ok := strings.CutPrefix(setting, "~/"); ok {
		path = filepath.Join(opts.Env.Home(), rest)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(opts.getGitDirectory(), path)
	}
	// Like ssh-keygen, accept the path of a private key of which only the .pub file exists.
	if !fsutil.Exists(path) && fsutil.Exists(path+".pub") {
		path += ".pub"
	}

	k, err := Load(path, opts)
	if err != nil {
		return nil, err
	}
	if k.public.ssh == nil {
		return nil, identityRejectedf("git's gpg.format is ssh, but %s is not an SSH key", path)
	}

	// Like ssh-keygen, look for the private key next to a .pub file.
	k.usePrivateKeyFile(strings.TrimSuffix(path, ".pub"), opts)
	if k.encodeFile == nil {
		k.setPrivateKeyReference(path)
	}
	return k, nil
}
