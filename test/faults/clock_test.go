//go:build unix

package faults

import (
	"testing"
	"time"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/remote"
	"dent8/internal/testrepo"
)

func TestClockSkewDoesNotAffectArbitration(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{-30 * time.Hour, 30 * time.Hour} {
		repo, teammate := newClonePair(t)
		skewed, err := firewall.Open(firewall.Options{
			Dir:   teammate.Path,
			Env:   teammate.Env,
			Clock: func() time.Time { return time.Now().Add(skew) },
		})
		testrepo.RequireNoError(t, err)
		for _, request := range []firewall.Request{
			{Op: "supersede", Subject: "repo:app", Predicate: "owner", Value: fact.Text("skewed team")},
			{Subject: "repo:app", Predicate: "deploy", Value: fact.Text("any time")},
		} {
			_, err = skewed.Write(t.Context(), request)
			testrepo.RequireNoError(t, err)
		}

		repo.RunDent8("assert", "repo:app", "deploy", "needs review", "--as", "human")
		repo.RunDent8("sync")
		_, err = skewed.Syncer.Sync(t.Context(), remote.SyncOptions{})
		testrepo.RequireNoError(t, err)
		repo.RunDent8("sync")
		repo.AssertPackValues("skewed team", "needs review")

		repo.RunDent8("supersede", "repo:app", "owner", "final team")
		repo.RunDent8("sync")
		teammate.RunDent8("sync")
		teammate.AssertPackValues("final team", "needs review")
		assertLogValid(repo)
	}
}
