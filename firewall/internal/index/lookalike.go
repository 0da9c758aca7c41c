package index

import (
	"dent8/internal/primitive"
)

// A StreamAuthority is a stream and an authority that applies to it.
type StreamAuthority struct {
	Stream    primitive.Stream
	Authority primitive.Level
}

// getSkeletonPrefix returns the key prefix in skeletonTable that stream shares with its look-alikes.
func getSkeletonPrefix(stream primitive.Stream) string {
	return getStreamPrefix(skeletonTable, primitive.Stream(stream.Skeleton().String()))
}

// stageSkeleton records the highest authority among the open facts of a stream, if it differs from oldAuthority.
// It adds the changed key prefix to changedPrefixes.
func (ix *Index) stageSkeleton(entry StreamAuthority, oldAuthority primitive.Level, changedPrefixes map[string]bool) {
	if entry.Authority == oldAuthority {
		return
	}

	prefix := getSkeletonPrefix(entry.Stream)
	changedPrefixes[prefix] = true
	if entry.Authority == 0 {
		ix.tables.put(getStreamPrefix(prefix, entry.Stream), "")
		return
	}
	ix.tables.put(getStreamPrefix(prefix, entry.Stream), encode(&entry, (*codec).codeStreamAuthority))
}

// stageLookalikeGroups updates lookalikeTable for each of the published skeleton prefixes.
func (ix *Index) stageLookalikeGroups(prefixes map[string]bool) {
	for prefix := range prefixes {
		var members []StreamAuthority
		for r := range ix.tables.scanPrefix(prefix) {
			members = append(members, *decode(r.value, &StreamAuthority{}, (*codec).codeStreamAuthority))
		}

		key := lookalikeTable + prefix
		if len(members) > 1 {
			ix.tables.put(key, encode(&members, (*codec).codeStreamAuthorities))
		} else if ix.tables.get(key) != "" {
			ix.tables.put(key, "")
		}
	}
}

// FindLookalike returns the other stream with the same skeleton as stream whose open facts have the highest
// authority. The result is zero if there is none.
func (ix *Index) FindLookalike(stream primitive.Stream) StreamAuthority {
	var highest StreamAuthority
	for r := range ix.tables.scanPrefix(getSkeletonPrefix(stream)) {
		other := decode(r.value, &StreamAuthority{}, (*codec).codeStreamAuthority)
		if other.Stream != stream && other.Authority > highest.Authority {
			highest = *other
		}
	}
	return highest
}

// ListOutrankedLookalikes returns each open stream that has a look-alike with an open fact of higher authority,
// mapped to that authority.
func (ix *Index) ListOutrankedLookalikes() map[primitive.Stream]primitive.Level {
	outranked := map[primitive.Stream]primitive.Level{}
	for r := range ix.tables.scanPrefix(lookalikeTable) {
		members := *decode(r.value, new([]StreamAuthority), (*codec).codeStreamAuthorities)
		var highest primitive.Level
		for _, member := range members {
			highest = max(highest, member.Authority)
		}
		for _, member := range members {
			if member.Authority < highest {
				outranked[member.Stream] = highest
			}
		}
	}
	return outranked
}
