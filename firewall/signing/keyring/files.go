package keyring

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"strings"

	"dent8/firewall/config"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// The environment variables that select an identity and an issuer key.
const (
	KeyVar    = "DENT8_IDENTITY_KEY"
	GrantVar  = "DENT8_GRANT"
	IssuerVar = "DENT8_ISSUER_KEY"
)

// A GrantFile is a local reference to a grant. The grant itself is in the log.
type GrantFile struct {
	Grant       primitive.Hash  `json:"grant,omitzero"`
	Source      string          `json:"source"`
	Ceiling     primitive.Level `json:"max_authority,omitzero"`
	Fingerprint string          `json:"fingerprint"`
	// KeyPath is the path of the private key, or "" if the key is not on this machine.
	KeyPath string `json:"key_path,omitempty"`
}

// GrantPath returns the path of the grant file for source, relative to the root of a work tree.
func GrantPath(source string) string {
	return config.Dir + "/grants/" + FileName(source) + ".grant.json"
}

// EnvPath returns the path of the env file for source, relative to the root of a work tree.
func EnvPath(source string) string {
	return config.Dir + "/identity-" + FileName(primitive.SourceName(source)) + ".env"
}

// ReadGrant reads the grant file at path.
func ReadGrant(path string) (GrantFile, error) {
	var grant GrantFile
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		err = json.UnmarshalRead(fsutil.NewTextReader(file), &grant)
	}
	if err != nil {
		return grant, errcode.Errorf(errcode.IdentityRejected, "cannot read the grant file: %w", err).
			WithHint("`dent8 identity repair-env` writes it again")
	}
	return grant, nil
}

// Write saves g at path.
func (g GrantFile) Write(path string) error {
	data, err := json.Marshal(g, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return fsutil.WriteFile(path, append(data, '\n'), 0o644)
}

// WriteIdentity writes the grant file and the env file for grant into workTree, and returns the path of the env file.
func WriteIdentity(workTree string, grant GrantFile) (string, error) {
	grantPath, _, err := config.ResolveManagedPath(workTree, GrantPath(grant.Source))
	if err != nil {
		return "", err
	}
	envPath, _, err := config.ResolveManagedPath(workTree, EnvPath(grant.Source))
	if err != nil {
		return "", err
	}

	if err := grant.Write(grantPath); err != nil {
		return "", err
	}

	content := fmt.Sprintf("# Source this file to write as %s.\nexport %s=%s\nexport %s=%s\n",
		grant.Source, KeyVar, safetext.QuoteShell(grant.KeyPath), GrantVar, safetext.QuoteShell(grantPath))
	return envPath, fsutil.WriteFile(envPath, []byte(content), 0o600)
}

// readEnvKeyPath returns the key path in the env file for source, or "" if the file is missing or unreadable. It parses
// the format of [WriteIdentity] and never executes the file.
func readEnvKeyPath(workTree, source string) string {
	path, exists, _ := config.ResolveManagedPath(workTree, EnvPath(source))
	if !exists {
		return ""
	}

	content, _ := os.ReadFile(path)
	_, afterName, _ := strings.Cut(string(content), KeyVar+"=")
	quotedPath, _, _ := strings.Cut(afterName, "\n")
	return strings.ReplaceAll(strings.Trim(quotedPath, "'\"\r"), `'\''`, "'")
}

// readGrantKeyPath returns the key path in the grant file for source, or "" if the file is missing or unreadable.
func readGrantKeyPath(workTree, source string) string {
	path, exists, _ := config.ResolveManagedPath(workTree, GrantPath(source))
	if !exists {
		return ""
	}

	grant, _ := ReadGrant(path)
	return grant.KeyPath
}
