package setup

import (
	"context"
	"slices"

	"dent8/firewall/config"
	"dent8/firewall/signing"
	"dent8/identity/key"
	"dent8/internal/primitive"
)

// writeWorkspaceFiles creates whichever of these is missing: the agent key, the fetch refspec, the pin, the ignore
// file, the queue, and the user's env file.
func (i *Initializer) writeWorkspaceFiles(ctx context.Context, source string, outcome *Result) error {
	if _, err := i.selector.Keyring.LoadAgentKey(); err != nil {
		return err
	}
	if outcome.Remote != "" {
		if err := i.syncer.ConfigureFetchRefspec(ctx, outcome.Remote); err != nil {
			return err
		}
	}
	if i.ws.Repo.WorkTree != "" {
		if err := i.writeWorkTreeFiles(outcome); err != nil {
			return err
		}
	}

	outcome.Subject = i.ws.Subject()
	return i.writeUserIdentity(ctx, source, outcome)
}

func (i *Initializer) writeWorkTreeFiles(outcome *Result) error {
	pin := i.ws.Config.Log
	isPinned := pin == outcome.Log || outcome.Action == ActionKept && pin != ""
	if !isPinned {
		if err := i.ws.WritePin(outcome.Log, ""); err != nil {
			return err
		}
		step := "commit " + config.TrackedPath + " and " + config.Dir + "/.gitignore: they pin this log for the team"
		outcome.Next = slices.Insert(outcome.Next, 0, step)
	}

	if err := i.ws.CreateIgnoreFile(); err != nil {
		return err
	}
	return i.ws.CreateManagedFile(config.QueuePath, "")
}

// writeUserIdentity writes the files that load the user's key for source, if it has a grant.
func (i *Initializer) writeUserIdentity(ctx context.Context, source string, outcome *Result) error {
	trust, err := i.store.ReadTrust(ctx)
	if err != nil {
		return err
	}
	if outcome.KeyPath == "" {
		outcome.KeyPath = signing.FindGrantedKey(trust, i.selector.Keyring.ListCandidates(source), source)
	}
	if outcome.KeyPath == "" {
		step := "agents can write now; to write as yourself, " +
			"run `dent8 identity request " + primitive.SourceName(source) + "`"
		outcome.Next = append(outcome.Next, step)
		return nil
	}

	public, err := key.ReadPublic(outcome.KeyPath)
	if err != nil {
		return err
	}
	outcome.Source = source
	outcome.Fingerprint = public.Fingerprint()
	outcome.Files, err = i.selector.WriteIdentityFiles(ctx, outcome.Fingerprint, source, outcome.KeyPath)
	return err
}
