package fact

import (
	"encoding/json/v2"
	"slices"

	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// AnchorsKind is the kind of the evidence item that stores the anchors of a claim's citations. Format 1 has no other
// place for them. The item exists only in the encoded claim: see [Claim.PackAnchors].
const AnchorsKind = "CitationAnchors"

// MaxMentions is the number of paths in a fact's text that are checked for drift.
const MaxMentions = 16

// An AnchorKind is the way in which a citation selects content.
type AnchorKind string

// The kinds of anchor.
const (
	// AnchorLines is a line range or a whole file.
	AnchorLines AnchorKind = ""
	// AnchorFragment is a symbol, a JSON Pointer or a string in a file.
	AnchorFragment AnchorKind = "fragment"
	// AnchorExists is a path or glob that a tracked file must match.
	AnchorExists AnchorKind = "exists"
	// AnchorMention is a tracked path that the fact's text names. The writer did not cite it explicitly.
	AnchorMention AnchorKind = "mention"
)

// An Anchor identifies cited content independently of its position and formatting.
type Anchor struct {
	Kind AnchorKind `json:"kind,omitempty"`
	// Target is the text after "#" for [AnchorFragment]. For a path that is not a file, it is one matching file.
	Target string `json:"target,omitempty"`
	// Fingerprint is the version of the normalization, and a hash of the normalized content.
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (a Anchor) validate() error {
	if !slices.Contains([]AnchorKind{AnchorLines, AnchorFragment, AnchorExists, AnchorMention}, a.Kind) {
		return invalidArgumentf("unknown anchor kind %q", a.Kind)
	}
	if a.Kind == AnchorFragment || a.Target != "" {
		return primitive.CheckText("a citation's anchor", a.Target, maxPathBytes)
	}
	return nil
}

// IsPathOnly reports whether c requires only that its path exists.
func (c Citation) IsPathOnly() bool { return c.Anchor.Kind == AnchorExists || c.IsMention() }

// IsMention reports whether c was derived from the fact's text.
func (c Citation) IsMention() bool { return c.Anchor.Kind == AnchorMention }

// OmitMentions returns the citations that the writer specified.
func OmitMentions(citations []Citation) []Citation {
	return slices.DeleteFunc(slices.Clone(citations), Citation.IsMention)
}

// A storedAnchor is one element of the JSON array in an [AnchorsKind] item. An element with a Path is a whole citation.
// Each other element belongs to the next citation in the claim's "cites".
type storedAnchor struct {
	Anchor
	Path string `json:"path,omitempty"`
	Rev  string `json:"rev,omitempty"`
}

func (c *Claim) hasAnchors() bool {
	return slices.ContainsFunc(c.Cites, func(cited Citation) bool { return cited.Anchor != Anchor{} })
}

// countStoredItems returns the number of evidence items and citations in the encoded claim.
func (c *Claim) countStoredItems() int {
	count := len(c.Evidence)
	if c.hasAnchors() {
		count++
	}
	for _, cited := range c.Cites {
		if !cited.IsPathOnly() {
			count++
		}
	}
	return count
}

// PackAnchors returns the claim as it is encoded: its anchors are in a final evidence item, and its citations are only
// those that have content. A reader that does not support anchors sees line citations.
func (c *Claim) PackAnchors() (Claim, error) {
	packed := *c
	if !c.hasAnchors() {
		return packed, nil
	}

	packed.Cites = nil
	var anchors []storedAnchor
	for _, cited := range c.Cites {
		stored := storedAnchor{Anchor: cited.Anchor}
		if cited.IsPathOnly() {
			stored.Path = cited.Path
			stored.Rev = cited.Rev
		} else {
			packed.Cites = append(packed.Cites, cited)
		}
		anchors = append(anchors, stored)
	}

	encoded, err := json.Marshal(anchors)
	if err != nil {
		return Claim{}, invalidArgumentf("encode the anchors of the citations: %v", err)
	}
	if len(encoded) > MaxValueBytes {
		return Claim{}, errcode.Errorf(errcode.LimitExceeded,
			"the anchors of the citations take %d bytes, over the limit of %d", len(encoded), MaxValueBytes)
	}
	packed.Evidence = append(slices.Clip(c.Evidence), Evidence{Kind: AnchorsKind, Locator: string(encoded)})
	return packed, nil
}

// UnpackAnchors reverses [Claim.PackAnchors] on a valid claim. An item that cannot be interpreted remains ordinary
// evidence, so that the claim is valid for exactly the same readers.
func (c *Claim) UnpackAnchors() {
	last := len(c.Evidence) - 1
	if last < 0 || c.Evidence[last].Kind != AnchorsKind || c.Evidence[last].Summary != "" {
		return
	}
	var anchors []storedAnchor
	err := json.Unmarshal([]byte(c.Evidence[last].Locator), &anchors, json.RejectUnknownMembers(true))
	if err != nil || len(anchors) > MaxEvidence+MaxMentions {
		return
	}

	unpacked := *c
	unpacked.Evidence = append([]Evidence(nil), c.Evidence[:last]...)
	unpacked.Cites = nil
	remaining := c.Cites
	for _, stored := range anchors {
		cited := Citation{Path: stored.Path, Rev: stored.Rev, Anchor: stored.Anchor}
		if !cited.IsPathOnly() {
			if len(remaining) == 0 || stored.Path != "" || stored.Rev != "" {
				return
			}
			cited = remaining[0]
			cited.Anchor = stored.Anchor
			remaining = remaining[1:]
		}
		unpacked.Cites = append(unpacked.Cites, cited)
	}

	if len(remaining) == 0 && unpacked.hasAnchors() && unpacked.ValidateContent() == nil {
		*c = unpacked
	}
}

// FitAnchors removes the mentions and the fingerprints of line citations if the claim has no room for them. It returns
// an error if the anchors that the writer specified do not fit.
func (c *Claim) FitAnchors() error {
	if _, err := c.PackAnchors(); err == nil && c.countStoredItems() <= MaxEvidence {
		return nil
	}

	c.Cites = OmitMentions(c.Cites)
	for i, cited := range c.Cites {
		if cited.Anchor.Kind == AnchorLines {
			c.Cites[i].Anchor = Anchor{}
		}
	}
	_, err := c.PackAnchors()
	return err
}
