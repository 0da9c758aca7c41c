package index

import (
	"crypto/sha256"
	"encoding/binary"

	"dent8/firewall/search"
	"dent8/identity"
	"dent8/internal/primitive"
)

// The tables. Each key starts with the letter of its table, and no key is a prefix of another. Upper-case tables
// store the content of the commits. Lower-case tables store the fold, which a trust change may invalidate.
const (
	commitTable   = "C" // commit ID → commitNode
	eventTable    = "E" // event position → fact event
	historyTable  = "H" // stream hash, event position → operation
	trustTable    = "T" // event position → trust event
	validTrustKey = "V" // the valid trust events
	inertTable    = "X" // event position → finding

	barTable        = "b" // stream hash, value hash → authority
	closedTable     = "c" // stream key → stream without open facts
	documentTable   = "d" // authority, document ID → Document
	archiveTable    = "f" // stream hash, fact ID → fact that is not open
	groupTable      = "g" // stream hash, group key → open facts of that group, in a large stream
	lookalikeTable  = "l" // skeleton prefix → its open streams, if there are several
	totalsTable     = "n" // authority → PartitionTotals
	openTable       = "o" // stream key → stream with open facts
	postingTable    = "p" // authority, term hash, shard → postings
	suspectTable    = "q" // authority, document ID → suspectMarker
	retractionTable = "r" // exact or normalized value hash, barred value hash, stream hash → retraction
	skeletonTable   = "s" // skeleton hash, stream hash → open stream and its highest authority
	voidTable       = "v" // event position → finding
	redactionTable  = "x" // stream hash, value hash → authority
	metadataKey     = "z" // sorts last, so it is written last
)

const (
	streamTerminator   = "\x01"
	streamHashBytes    = 16
	eventPositionBytes = 6
	documentIDBytes    = 8
	termHashBytes      = 8
	// shardCount is the number of records per term, so that a write rewrites only part of a common term's postings.
	shardCount = 4
)

func selectBucket(key string) int {
	if key[0] < 'a' {
		return logBucket
	}
	return foldBucket
}

// An eventPosition is the position of an event's commit and the index of its line in that commit.
type eventPosition struct {
	commit identity.Position
	line   uint16
}

// formatKey returns prefix followed by p in big-endian order, so that keys sort by position.
func (p eventPosition) formatKey(prefix string) string {
	var suffix [eventPositionBytes]byte
	binary.BigEndian.PutUint32(suffix[:], uint32(p.commit))
	binary.BigEndian.PutUint16(suffix[4:], p.line)
	return prefix + string(suffix[:])
}

// parseEventPosition returns the position at the end of key.
func parseEventPosition(key string) eventPosition {
	suffix := []byte(key[len(key)-eventPositionBytes:])
	return eventPosition{
		commit: identity.Position(binary.BigEndian.Uint32(suffix)),
		line:   binary.BigEndian.Uint16(suffix[4:]),
	}
}

func getStreamPrefix(table string, stream primitive.Stream) string {
	hash := primitive.Sum(string(stream))
	return table + string(hash[:streamHashBytes])
}

func getLevelPrefix(table string, level primitive.Level) string {
	return table + string([]byte{byte(level)})
}

func getTermPrefix(level primitive.Level, term string) string {
	hash := sha256.Sum256([]byte(term))
	return getLevelPrefix(postingTable, level) + string(hash[:termHashBytes])
}

func selectShard(id search.DocumentID) int { return int(id % shardCount) }

func getDocumentKey(table string, level primitive.Level, id search.DocumentID) string {
	return string(binary.BigEndian.AppendUint64([]byte(getLevelPrefix(table, level)), uint64(id)))
}

// parseDocumentID returns the ID at the end of key.
func parseDocumentID(key string) search.DocumentID {
	return search.DocumentID(binary.BigEndian.Uint64([]byte(key[len(key)-documentIDBytes:])))
}
