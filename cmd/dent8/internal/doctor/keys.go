package doctor

import (
	"fmt"
	"runtime"
	"slices"

	"dent8/firewall/admin"
	"dent8/firewall/audit"
	"dent8/firewall/signing/keyring"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// checkIdentity checks which identities can write from this machine.
func (r *diagnosticRun) checkIdentity(diagnostics *audit.Diagnostics) {
	if diagnostics.LoadedIdentityErr != nil {
		const fix = "unset " + keyring.KeyVar + " and " + keyring.GrantVar + ", or run `dent8 identity repair-env`"
		r.addError("identity", diagnostics.LoadedIdentityErr, fix)
	}
	if diagnostics.AgentKeyErr != nil {
		r.addCheck("identity", Warning, "agents cannot write in this clone: "+diagnostics.AgentKeyErr.Error(),
			"if they should, run `dent8 identity request agent` and have an issuer approve it")
	}

	hasGrantOrRequest := false
	for _, localKey := range diagnostics.Keys {
		switch {
		case localKey.SignErr != nil:
			message := fmt.Sprintf("%s cannot sign as %s: %v", localKey.Holder, localKey.Source, localKey.SignErr)
			fix := "give gpg, ssh-agent or gpg.ssh.program the private key of " + localKey.Path
			r.addCheck("identity", Problem, message, fix)
			hasGrantOrRequest = true
		case localKey.Ceiling != 0 && localKey.Protected && r.env.AgentVariable() != "":
			message := fmt.Sprintf("%s has a grant for %s, up to %s",
				localKey.Holder, localKey.Source, localKey.Ceiling)
			r.addCheck("identity", OK, message, "")
			hasGrantOrRequest = true
		case localKey.Ceiling != 0:
			message := fmt.Sprintf("%s can write as %s, up to %s", localKey.Holder, localKey.Source, localKey.Ceiling)
			r.addCheck("identity", OK, message, "")
			hasGrantOrRequest = true
		case localKey.Role == admin.RoleRequest:
			r.addCheck("identity", Note, "your request for "+localKey.Source+" needs an issuer's approval",
				"run `dent8 sync`, and give an issuer the fingerprint "+localKey.Fingerprint)
			hasGrantOrRequest = true
		}
	}
	if hasGrantOrRequest {
		return
	}

	const requestFix = "run `dent8 identity request human`, then `dent8 sync`"
	hasRevokedKey := slices.ContainsFunc(diagnostics.Keys, func(k audit.LocalKey) bool { return k.Revoked })
	if hasRevokedKey {
		r.addCheck("identity", Problem, "your key is revoked", requestFix)
	} else {
		r.addCheck("identity", Note, "no key on this machine has a grant, so only the agent key writes", requestFix)
	}
}

// checkKeys adds the checks "keys" and "founder".
func (r *diagnosticRun) checkKeys(diagnostics *audit.Diagnostics) {
	// An agent must not learn which keys it could use.
	if r.env.AgentVariable() != "" {
		r.addCheck("keys", Note, "not checked, because an agent variable is set", "run `dent8 doctor` yourself")
		return
	}

	for _, localKey := range diagnostics.Keys {
		r.checkKeyProtection(localKey)
	}
	r.checkFounderRecovery(diagnostics)
}

func (r *diagnosticRun) checkKeyProtection(localKey audit.LocalKey) {
	isIssuer := localKey.Role == admin.RoleFounder || localKey.Role == admin.RoleIssuer
	outranksAgentKey := isIssuer || localKey.Ceiling > primitive.Low
	isReadableByOthers := localKey.Mode&0o077 != 0 && runtime.GOOS != "windows"
	unprotectedMessage := localKey.Path + " has no passphrase, so any agent that you run can sign with it"

	switch {
	case localKey.Err != nil:
		r.addCheck("keys", Warning, localKey.Err.Error(), "restore the file from a backup, or move it elsewhere")
	case !outranksAgentKey: // it needs no protection
	case localKey.Protected:
		r.addCheck("keys", OK, localKey.Path+" has a passphrase, or is stored in gpg-agent or ssh-agent", "")
	case isReadableByOthers:
		r.addCheck("keys", Problem, "other users can read "+localKey.Path,
			"chmod 600 "+safetext.QuoteShell(localKey.Path))
	case isIssuer:
		r.addCheck("keys", Warning, unprotectedMessage,
			"keep it off this machine, and pass it with --issuer-key when it is needed")
	default:
		command := "dent8 identity rotate-source " + primitive.SourceName(localKey.Source)
		fix := "at a terminal, replace it with a protected key: `" + command + "`; " +
			"a program's key belongs in its own secret store"
		r.addCheck("keys", Warning, unprotectedMessage, fix)
	}
}

// checkFounderRecovery checks whether keys could still be granted and revoked after the loss of the founder key.
func (r *diagnosticRun) checkFounderRecovery(diagnostics *audit.Diagnostics) {
	const (
		prefix          = "dent8 cannot check that the founder key is backed up, "
		noIssuerMessage = prefix + "and there is no second issuer"
		appointCommand  = "`dent8 identity issuer-add FINGERPRINT`"
	)
	isFounderKey := func(localKey audit.LocalKey) bool { return localKey.Role == admin.RoleFounder }

	switch {
	case diagnostics.IssuerCount > 0:
		r.addCheck("founder", OK, prefix+"but another issuer can grant and revoke without it", "")
	case slices.ContainsFunc(diagnostics.Keys, isFounderKey):
		r.addCheck("founder", Warning, noIssuerMessage, "back it up, and appoint another with "+appointCommand)
	default:
		r.addCheck("founder", Note, noIssuerMessage, "ask the founder to appoint one with "+appointCommand)
	}
}
