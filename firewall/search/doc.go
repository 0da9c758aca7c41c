// Package search ranks short documents against a text query and a set of repository paths. It performs no I/O and
// imports no other package of dent8.
//
// # Indexing
//
// [Analyze] converts a [Document] to one [Posting] per term and a [Details] record. The caller stores them in a
// partition, one per authority level, and exposes the partition as an [Index]. [MemoryIndex] is such a partition.
//
// # Ranking
//
// [Rank] returns the best documents of one partition. [Deliver] returns only those worth showing unasked, and may
// return none. Both read a single partition, so documents in another partition cannot affect a result. A result
// depends on the set of documents, not on their insertion order.
//
// # Filtering
//
// [Matcher] tests a text for all words of a query. [NormalizeGlob], [MatchPath] and [MatchDirectory] implement path
// scopes, and [ExtractPaths] finds the paths that a text names.
//
// # Limits
//
// Stemming and stop words are English. Scripts without word separators are indexed as character bigrams. Ranking
// reads the first 3 KiB and the last 1 KiB of a query's text, and its first 256 paths.
package search
