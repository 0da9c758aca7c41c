package index

import (
	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/identity"
	"dent8/internal/primitive"
)

// The methods in this file define the record layouts. Increment schemaVersion after changing one.

func (c *codec) codeName(name *primitive.Name) {
	c.codeStrings(&name.Subject.Kind, &name.Subject.Key, &name.Predicate)
}

func (c *codec) codeEvidence(evidence *fact.Evidence) {
	c.codeStrings(&evidence.Kind, &evidence.Locator, &evidence.Summary)
}

func (c *codec) codeCitation(citation *fact.Citation) {
	c.codeStrings(&citation.Path, &citation.Rev)
	codeNumber(c, &citation.From)
	codeNumber(c, &citation.To)
	codeNumber(c, &citation.Size)
	c.codeHash(&citation.Hash)
	c.codeStrings((*string)(&citation.Anchor.Kind), &citation.Anchor.Target, &citation.Anchor.Fingerprint)
}

func (c *codec) codeFactEvent(event *fact.Event) {
	c.codeHash(&event.ID)
	c.codeHash(&event.Hash)
	c.codeHash(&event.Grant)
	c.codeHash(&event.Against)

	codeString(c, &event.Op)
	c.codeStrings(&event.Signer, &event.Seal, &event.Credential, &event.Nonce, &event.Source,
		&event.Value.Kind, &event.Value.Text, &event.Value.JSON, &event.Note, &event.Author)
	c.codeName(&event.Name)

	codeNumber(c, &event.Authority)
	codeNumber(c, &event.At)
	codeNumber(c, &event.ValidFrom)
	codeNumber(c, &event.ValidTo)
	codeNumber(c, &event.TTL)

	codeList(c, &event.Evidence, (*codec).codeEvidence)
	codeList(c, &event.Marks, (*codec).codeEvidence)
	codeList(c, &event.Cites, (*codec).codeCitation)
	codeList(c, &event.Closes, (*codec).codeHash)
	codeList(c, &event.Bars, (*codec).codeHash)
	codeList(c, &event.Facts, (*codec).codeHash)

	if c.codeBool(event.Basis != nil) {
		codePointer(c, &event.Basis, (*codec).codeName)
	}
}

func (c *codec) codeFact(f *belief.Fact) {
	c.codeFactEvent(&f.Event)
	c.codeHash(&f.ValueHash)
	codeList(c, &f.Closures, (*codec).codeClosure)
	codeList(c, &f.Reinforcements, (*codec).codeReinforcement)
	codeList(c, &f.CitationUpdates, (*codec).codeCitationUpdate)
}

func (c *codec) codeClosure(closure *belief.Closure) {
	c.codeHash(&closure.Event)
	c.codeHash(&closure.Value)
	codeString(c, &closure.Op)
	codeNumber(c, &closure.Authority)
	codeNumber(c, &closure.At)
}

func (c *codec) codeReinforcement(reinforcement *belief.Reinforcement) {
	c.codeStrings(&reinforcement.Signer, &reinforcement.Source)
	c.codeHash(&reinforcement.Event)
	c.codeHash(&reinforcement.Digest)
	codeNumber(c, &reinforcement.At)
	codeNumber(c, &reinforcement.EvidenceCount)
}

func (c *codec) codeCitationUpdate(update *belief.CitationUpdate) {
	codeNumber(c, &update.At)
	codeNumber(c, &update.Authority)
	codeList(c, &update.Cites, (*codec).codeCitation)
}

func (c *codec) codeFacts(facts *[]*belief.Fact) {
	codeList(c, facts, func(c *codec, f **belief.Fact) { codePointer(c, f, (*codec).codeFact) })
}

func (c *codec) codeStreamRecord(stored *streamRecord) {
	c.codeHash(&stored.stream.LastClosedID)
	c.codeFacts(&stored.stream.Open)
	codeList(c, &stored.groupedCounts, codeNumber)
}

func (c *codec) codeTrustEvent(event *identity.Event) {
	c.codeHash(&event.ID)
	c.codeHash(&event.Appointment)

	codeString(c, &event.Op)
	codeString(c, &event.Policy.Values)
	c.codeStrings(&event.Signer, &event.CommitID, &event.Nonce, &event.Key, &event.Holder,
		&event.Source, &event.Kind, &event.Predicate, &event.Commit)

	codeNumber(c, &event.Position)
	codeNumber(c, &event.At)
	codeNumber(c, &event.Ceiling)
	codeNumber(c, &event.Policy.Floor)
	codeNumber(c, &event.Policy.TTL)
	codeNumber(c, &event.Format)
	event.Required = c.codeBool(event.Required)

	codeList(c, &event.Ancestors, codeNumber)
	codeList(c, &event.Scope, codeString)
	codeList(c, &event.Predecessors, codeString)
	codeList(c, &event.Replaces, (*codec).codeHash)
}

func (c *codec) codeTrustEvents(events *[]*identity.Event) {
	codeList(c, events, func(c *codec, event **identity.Event) { codePointer(c, event, (*codec).codeTrustEvent) })
}

func (c *codec) codeNode(node *commitNode) {
	codeNumber(c, &node.position)
	codeNumber(c, &node.ancestorBound)
	codeNumber(c, &node.commitTime)
	codeNumber(c, &node.logicalTime)
	node.descendsFromGenesis = c.codeBool(node.descendsFromGenesis)
	codeList(c, &node.parents, codeString)
}

func (c *codec) codeEntry(entry *Entry) {
	codeString(c, &entry.Commit)
	c.codeFactEvent(&entry.Event)
}

func (c *codec) codeFinding(finding *Finding) {
	codeString(c, &finding.Class)
	codeString(c, &finding.Commit)
	codeString(c, &finding.Reason)
}

func (c *codec) codeStreamAuthority(member *StreamAuthority) {
	codeString(c, &member.Stream)
	codeNumber(c, &member.Authority)
}

func (c *codec) codeStreamAuthorities(members *[]StreamAuthority) {
	codeList(c, members, (*codec).codeStreamAuthority)
}

func (c *codec) codeRetraction(retraction *Retraction) {
	codeString(c, &retraction.Stream)
	c.codeHash(&retraction.ValueHash)
}

func (c *codec) codeDocument(document *Document) {
	codeNumber(c, &document.Length)
	codeList(c, &document.AppliesTo, codeString)
	codeString(c, &document.Stream)
	c.codeHash(&document.FactID)
	c.codeHash(&document.GroupKey)
	c.codeHash(&document.valueHash)
	c.codeHash(&document.normalizedHash)
}

func (c *codec) codePartitionTotals(totals *PartitionTotals) {
	codeNumber(c, &totals.DocumentCount)
	codeNumber(c, &totals.TotalLength)
	codeNumber(c, &totals.UnscopedCount)
	codeNumber(c, &totals.UnscopedBytes)
}

// codeMetadata stops after the version if that is not schemaVersion, because the remaining layout is then unknown.
func (c *codec) codeMetadata(m *metadata) {
	codeNumber(c, &m.version)
	if m.version != schemaVersion {
		return
	}

	codeString(c, &m.logID)
	codeNumber(c, &m.commitCount)
	codeList(c, &m.heads, codeString)
}
