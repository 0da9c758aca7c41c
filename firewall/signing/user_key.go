package signing

import (
	"cmp"
	"context"
	"strings"

	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// KeyOptions specify the user's key for a source.
type KeyOptions struct {
	Source string
	// Holder defaults to git's user.name.
	Holder string
	// GitKey selects git's user.signingkey, through gpg-agent or ssh-agent, instead of a key file.
	GitKey bool
	// OfferGitKey, if set, asks whether to select that key if git has one.
	OfferGitKey func(signingKey string) bool
	// NewKey creates a key even if the user has one for the source.
	NewKey bool
}

// ResolveHolder returns holder, or a default name from git's config or the environment if it is empty.
func (s *Selector) ResolveHolder(ctx context.Context, holder string) string {
	if trimmed := strings.TrimSpace(holder); trimmed != "" {
		return trimmed
	}

	name := cmp.Or(s.ws.ReadGitConfig(ctx, "user.name"), s.ws.Env.Get("GIT_AUTHOR_NAME"), s.ws.Env.Get("USER"))
	if primitive.CheckName("holder", name) != nil {
		return "owner"
	}
	return name
}

// EnsureUserKey returns the user's current key for a source and its path, and creates one outside the checkout if
// necessary. It never returns a retired key, or one for whose fingerprint isRevoked is true.
func (s *Selector) EnsureUserKey(
	ctx context.Context, options KeyOptions, isRevoked func(fingerprint string) bool,
) (*key.Key, string, error) {
	signingKey := s.ws.ReadGitConfig(ctx, "user.signingkey")
	canOfferGitKey := signingKey != "" && !options.NewKey && options.OfferGitKey != nil
	if options.GitKey || canOfferGitKey && options.OfferGitKey(signingKey) {
		return s.saveGitKey(ctx, options.Source, isRevoked)
	}

	keyPath, fingerprint := s.Keyring.FindCurrentKey(options.Source)
	if keyPath == "" || options.NewKey || isRevoked(fingerprint) {
		var err error
		if keyPath, err = s.Keyring.AllocateUserPath(options.Source); err != nil {
			return nil, "", err
		}
	}
	userKey, err := s.Keyring.LoadOrCreate(keyPath, options.Holder)
	return userKey, keyPath, err
}

// saveGitKey returns git's signing key, and the path of the user's key file that refers to it.
func (s *Selector) saveGitKey(
	ctx context.Context, source string, isRevoked func(fingerprint string) bool,
) (*key.Key, string, error) {
	signingKey, err := key.ReadSigningKey(s.Keyring.Options)
	if err != nil {
		return nil, "", err
	}
	gitKey, err := key.FromGitConfig(signingKey, s.ws.ReadGitConfig(ctx, "gpg.format"), s.Keyring.Options)
	if err != nil {
		return nil, "", err
	}
	fingerprint := gitKey.Public().Fingerprint()
	if s.Keyring.IsRetired(fingerprint) || isRevoked(fingerprint) {
		return nil, "", errcode.Errorf(errcode.IdentityRejected,
			"user.signingkey %s was rotated or revoked", fingerprint).
			WithHint("set user.signingkey to another key, or use --new-key")
	}
	if err := gitKey.CheckAvailable(); err != nil {
		return nil, "", err
	}

	if keyPath := s.Keyring.FindUserKey(source, fingerprint); keyPath != "" {
		return gitKey, keyPath, nil
	}
	keyPath, err := s.Keyring.AllocateUserPath(source)
	if err != nil {
		return nil, "", err
	}
	return gitKey, keyPath, gitKey.Save(keyPath, nil)
}
