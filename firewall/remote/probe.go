package remote

import (
	"context"
	"strings"
	"time"

	"dent8/gitstore"
	"dent8/internal/primitive"
	"dent8/internal/proctree"
)

// A Probe is the response of a remote to a query for the tip of its log.
type Probe struct {
	// Remote is "" if the repository has none.
	Remote       string
	HasResponded bool
	// Tip is "" if the remote has no log.
	Tip gitstore.ID
}

// ProbeRemote queries the default remote for its tip, without fetching or prompting. It returns an error only for an
// invalid config.
func (s *Syncer) ProbeRemote(ctx context.Context, timeout time.Duration) (Probe, error) {
	remoteName, err := s.ResolveRemote(ctx, "")
	if remoteName == "" {
		return Probe{}, err
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var stdout strings.Builder
	command := s.ws.Repo.Command(ctx, "ls-remote", "--", remoteName, s.ws.Config.Ref())
	command.Stdout = &stdout
	gitstore.DisablePrompts(command)

	probe := Probe{Remote: remoteName, HasResponded: proctree.Run(command) == nil}
	for line := range strings.Lines(stdout.String()) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if ref == s.ws.Config.Ref() && primitive.IsCommitID(id) {
			probe.Tip = gitstore.ID(id)
		}
	}
	return probe, nil
}
