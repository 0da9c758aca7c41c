package signing

import (
	"cmp"
	"context"

	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// A PublicKey is a key in the format of `gpg --import`, or for SSH of an allowed_signers file.
type PublicKey struct {
	Fingerprint string `json:"fingerprint"`
	Text        string `json:"public_key"`
}

// An ExportResult contains public keys.
type ExportResult struct {
	result.Header
	Keys []PublicKey `json:"keys"`
}

// ExportKeys returns the public key for the source sourceName. If no source is named, it returns the agent key and
// every key on this machine that the log knows.
func (s *Selector) ExportKeys(ctx context.Context, sourceName string) (*ExportResult, error) {
	trust, err := s.store.ReadTrust(ctx)
	if err != nil {
		return nil, err
	}
	requestedName := cmp.Or(sourceName, s.options.As)
	selection, err := s.NewResolver(trust, Override{}).SelectNamed(cmp.Or(requestedName, primitive.SourceAgent))
	if err != nil {
		return nil, err
	}

	keyPaths := []string{selection.Path}
	if requestedName == "" {
		issuerPath, _ := s.Keyring.IssuerPath() // without a home directory there is no issuer key
		keyPaths = append(keyPaths, issuerPath)
		keyPaths = append(keyPaths, s.Keyring.ListCandidates(primitive.SourceHuman)...)
	}

	exported := &ExportResult{Header: result.NewHeader("identity export")}
	isExported := map[string]bool{}
	for _, keyPath := range keyPaths {
		loaded, err := s.Keyring.Load(keyPath)
		if err != nil {
			continue
		}
		fingerprint := loaded.Public().Fingerprint()
		isKnown := keyPath == selection.Path || trust.Holder(fingerprint) != ""
		if !isKnown || isExported[fingerprint] {
			continue
		}

		text, err := loaded.Export()
		if err != nil {
			return nil, err
		}
		isExported[fingerprint] = true
		exported.Keys = append(exported.Keys, PublicKey{Fingerprint: fingerprint, Text: text})
	}
	return exported, nil
}
