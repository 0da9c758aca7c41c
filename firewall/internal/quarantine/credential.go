package quarantine

import (
	"dent8/contentcheck"
	"dent8/firewall/fact"
	"dent8/internal/errcode"
)

// CheckCredentials returns an error if any of texts contains a credential. The error names field, never the secret.
func CheckCredentials(field string, texts ...string) error {
	kind := contentcheck.FindCredential(texts...)
	if kind == "" {
		return nil
	}
	return errcode.Errorf(errcode.CredentialDetected,
		"%s contains %s; secrets cannot be removed from git history", field, kind).
		WithHint("name where the secret is stored instead, such as its environment variable")
}

// CheckEventCredentials returns an error if any text of event contains a credential.
func CheckEventCredentials(event *fact.Event) error {
	err := CheckCredentials("the subject, predicate, source, evidence or a cited path", event.Texts()...)
	if err == nil {
		return nil
	}
	if valueErr := CheckCredentials(`field "value"`, event.Value.String()); valueErr != nil {
		return valueErr
	}
	if decisionErr := CheckCredentials(`field "decision"`, event.Note); decisionErr != nil {
		return decisionErr
	}
	return err
}
