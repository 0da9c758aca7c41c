package fact_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

func newClaimWithCitations(t *testing.T, citations ...fact.Citation) fact.Claim {
	name, err := primitive.ParseName("repo:app", "test")
	if err != nil {
		t.Fatal(err)
	}
	return fact.Claim{Op: fact.Assert, Name: name, Value: fact.Text("make test"), Cites: citations}
}

func TestAnchorsRoundTrip(t *testing.T) {
	original := newClaimWithCitations(t,
		fact.Citation{Path: "docs", Anchor: fact.Anchor{Kind: fact.AnchorExists, Target: "docs/a.md"}},
		fact.Citation{Path: "a.go", From: 1, To: 2, Anchor: fact.Anchor{Kind: fact.AnchorFragment, Target: "Run"}},
		fact.Citation{Path: "b.go"},
		fact.Citation{Path: "Makefile", Anchor: fact.Anchor{Kind: fact.AnchorMention}},
	)

	packed, err := original.PackAnchors()
	if err != nil || len(packed.Cites) != 2 || len(packed.Evidence) != 1 {
		t.Fatalf("PackAnchors = %+v, %v; expected two citations and one evidence item", packed, err)
	}
	for i := range packed.Cites {
		packed.Cites[i].Anchor = fact.Anchor{} // as after decoding
	}

	packed.UnpackAnchors()
	if !reflect.DeepEqual(packed, original) {
		t.Errorf("UnpackAnchors = %+v, expected %+v", packed, original)
	}
}

func TestMalformedAnchorsRemainEvidence(t *testing.T) {
	for _, locator := range []string{
		"text", "[]", "[{}]", `[{"fingerprint":"1:a"},{}]`, `[{"kind":"other"}]`, `[{"kind":"fragment"}]`,
		`[{"fingerprint":"1:a","extra":1}]`, `[{"fingerprint":"1:a","path":"b.go"}]`,
		`[{},{"kind":"exists","path":"../x"}]`,
	} {
		claim := newClaimWithCitations(t, fact.Citation{Path: "a.go"})
		claim.Evidence = []fact.Evidence{{Kind: fact.AnchorsKind, Locator: locator}}
		claim.UnpackAnchors()
		if len(claim.Evidence) != 1 || !slices.Equal(claim.Cites, []fact.Citation{{Path: "a.go"}}) {
			t.Errorf("UnpackAnchors with %s = %+v, expected no change", locator, claim)
		}
	}
}

func TestFitAnchors(t *testing.T) {
	fit := func(count int, anchor fact.Anchor) error {
		claim := newClaimWithCitations(t, slices.Repeat([]fact.Citation{{Path: "a.go", Anchor: anchor}}, count)...)
		if err := claim.FitAnchors(); err != nil {
			return err
		}
		return claim.ValidateContent()
	}

	if err := fit(fact.MaxEvidence, fact.Anchor{Fingerprint: "1:a"}); err != nil {
		t.Errorf("%d line citations: %v", fact.MaxEvidence, err)
	}
	for count, target := range map[int]string{fact.MaxEvidence: "Run", 5: strings.Repeat("a", 4000)} {
		err := fit(count, fact.Anchor{Kind: fact.AnchorFragment, Target: target})
		if !errcode.Is(err, errcode.LimitExceeded) {
			t.Errorf("%d anchors of %d bytes: %v, expected %s", count, len(target), err, errcode.LimitExceeded)
		}
	}
}
