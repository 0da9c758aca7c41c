package report

import (
	"cmp"
	"slices"

	"dent8/firewall/admin"
	"dent8/firewall/query"
	"dent8/internal/primitive"
)

type keyRow struct {
	admin.Identity
	// FactCount is the number of believed facts that the key signed as its source.
	FactCount int `json:"facts"`
}

// listKeyRows returns a row for each of identities, followed by the agent keys that have written to the log.
func listKeyRows(snapshot *query.LogSnapshot, identities []admin.Identity) []keyRow {
	factCounts := map[query.Writer]int{}
	for _, stream := range snapshot.Streams {
		for _, item := range stream.Facts {
			if item.Believed {
				factCounts[query.Writer{Fingerprint: item.Signer, Source: item.Source}]++
			}
		}
	}

	agents := listAgentIdentities(snapshot.AgentKeys, identities)
	isReplaced := func(entry admin.Identity) bool {
		hasSameKey := func(agent admin.Identity) bool { return agent.Fingerprint == entry.Fingerprint }
		return entry.Role == admin.RoleAgent && slices.ContainsFunc(agents, hasSameKey)
	}

	var rows []keyRow
	for _, entry := range append(slices.DeleteFunc(slices.Clone(identities), isReplaced), agents...) {
		entry.Holder = escapeLine(entry.Holder)
		entry.Scope = escapeLines(entry.Scope)
		factCount := factCounts[query.Writer{Fingerprint: entry.Fingerprint, Source: entry.Source}]
		rows = append(rows, keyRow{Identity: entry, FactCount: factCount})
	}
	return rows
}

// listAgentIdentities returns keys in the order of their first writes, with the revocations in identities. It omits a
// key that has since received a grant for the same source.
func listAgentIdentities(keys map[query.Writer]query.AgentKey, identities []admin.Identity) []admin.Identity {
	hasGrant := map[query.Writer]bool{}
	revocationTimes := map[string]primitive.Time{}
	for _, entry := range identities {
		if entry.Role == admin.RoleGrant {
			hasGrant[query.Writer{Fingerprint: entry.Fingerprint, Source: entry.Source}] = true
		}
		if entry.Revoked && entry.RestrictedSince != 0 {
			revocationTimes[entry.Fingerprint] = entry.RestrictedSince
		}
	}

	var agents []admin.Identity
	for writer, key := range keys {
		if hasGrant[writer] {
			continue
		}

		agent := admin.Identity{
			Fingerprint:     writer.Fingerprint,
			Role:            admin.RoleAgent,
			Source:          writer.Source,
			Since:           key.FirstWrite,
			RestrictedSince: key.RestrictedSince,
		}
		if key.CanWrite {
			agent.Ceiling = primitive.Low
		}
		if revokedAt, isRevoked := revocationTimes[writer.Fingerprint]; isRevoked {
			agent.Revoked = true
			agent.RestrictedSince = revokedAt
		}
		agents = append(agents, agent)
	}

	slices.SortFunc(agents, func(a, b admin.Identity) int {
		return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.Fingerprint+a.Source, b.Fingerprint+b.Source))
	})
	return agents
}
