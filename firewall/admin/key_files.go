package admin

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"dent8/firewall/config"
	"dent8/firewall/signing"
	"dent8/firewall/signing/keyring"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// GenerateKey creates a key file for a program, by default in .dent8/identities. The key has no grant yet.
func (s *Service) GenerateKey(sourceName, outputPath string) (*TrustResult, error) {
	source, err := primitive.ParseSource(sourceName)
	if err != nil {
		return nil, err
	}
	outputPath = s.ws.ResolvePath(outputPath)
	if outputPath == "" {
		outputPath, err = s.ws.ResolveManagedPath(config.Dir + "/identities/" + keyring.FileName(source) + ".key")
		if err != nil {
			return nil, err
		}
	}

	managedPrefix := filepath.Join(s.ws.Repo.WorkTree, config.Dir) + string(filepath.Separator)
	if s.ws.Repo.WorkTree != "" && strings.HasPrefix(outputPath, managedPrefix) {
		if err := s.ws.CreateIgnoreFile(); err != nil {
			return nil, err
		}
	}

	programKeyring := s.selector.Keyring
	programKeyring.NewPassphrase = nil
	created, err := programKeyring.Create(outputPath, source)
	if errors.Is(err, fs.ErrExist) {
		return nil, errcode.Errorf(errcode.InvalidArgument, "%s exists, and a key is never overwritten", outputPath).
			WithHint("name another file with --out")
	}
	if err != nil {
		return nil, err
	}

	outcome := newTrustResult("identity agent-keygen")
	outcome.Fingerprint = created.Public().Fingerprint()
	outcome.Files = []string{outputPath, outputPath + ".pub"}
	outcome.Message = "created key " + outcome.Fingerprint + " for " + source
	return outcome, nil
}

// RepairEnv rewrites the env file and the grant file of a source from the log.
func (s *Service) RepairEnv(ctx context.Context, sourceName string) (*TrustResult, error) {
	source, err := primitive.ParseSource(sourceName)
	if err != nil {
		return nil, err
	}
	selection, err := s.selectNamedKey(ctx, source)
	if err != nil {
		return nil, err
	}
	if _, err := s.ws.ResolveManagedPath(config.TrackedPath); err != nil {
		return nil, err
	}

	outcome := newTrustResult("identity repair-env")
	outcome.Fingerprint = selection.Fingerprint()
	outcome.Files, err = s.selector.WriteIdentityFiles(ctx, outcome.Fingerprint, source, selection.Path)
	return outcome, err
}

// selectNamedKey returns the key on this machine that has a grant for source.
func (s *Service) selectNamedKey(ctx context.Context, source string) (signing.Selection, error) {
	trust, err := s.store.ReadTrust(ctx)
	if err != nil {
		return signing.Selection{}, err
	}
	return s.selector.NewResolver(trust, signing.Override{}).SelectNamed(source)
}
