package review

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/write"
	"dent8/internal/safetext"
)

// A proposalField is one labeled line of a printed proposal.
type proposalField struct {
	label string
	text  string
}

func formatProposalTitle(proposed *Proposal) []any {
	request := proposed.request

	switch {
	case proposed.Withheld:
		return []any{"a proposal that no scanner has passed, shown only at a terminal"}
	case proposed.Line == "":
		return []any{"a proposal whose text was not stored"}
	case request.Subject == "":
		return []any{"a line that is not a valid proposal"}
	default:
		streamName := strings.TrimSpace(request.Subject + " " + request.Predicate)
		return []any{cmp.Or(request.Op, string(fact.Assert)), " ", terminal.Bold.Apply(streamName)}
	}
}

// printProposal prints the fields of proposed that are not in its title, and the reason for its rejection.
func (p itemPrinter) printProposal(proposed *Proposal) {
	switch {
	case proposed.Line == "": // withheld, or not stored
	case proposed.request.Subject == "":
		p.printField("line", proposed.Line)
	default:
		p.printRequest(proposed.request)
	}

	reason := cmp.Or(strings.TrimPrefix(proposed.Message, write.RejectionPrefix), string(proposed.Code))
	p.printField("rejected", p.out.FormatTime(proposed.At, p.now), ": ", reason)
}

// printRequest prints every non-empty field of request that is not in the title, because accepting signs them all.
func (p itemPrinter) printRequest(request firewall.Request) {
	if !request.Value.IsZero() {
		p.printField("value", terminal.Bold.Apply(cmp.Or(request.Value.JSON, safetext.Quote(request.Value.Text))))
	}

	for _, field := range slices.Concat(listKnownFields(request), listOtherFields(request.Encode())) {
		text := strings.TrimSpace(field.text)
		if text != "" {
			p.printField(field.label, text)
		}
	}
}

// knownFieldNames are the JSON names of the fields that the title, printRequest and listKnownFields format.
const knownFieldNames = "op subject predicate value evidence_items fact basis basis_predicate decision " +
	"valid_from valid_to ttl evidence cite authority source"

// listKnownFields returns the fields of request that have a label and a format of their own.
func listKnownFields(request firewall.Request) []proposalField {
	var fields []proposalField
	addField := func(label, text string) {
		fields = append(fields, proposalField{label: label, text: text})
	}

	for _, item := range request.EvidenceItems {
		addField("evidence", item.Kind+": "+item.Locator+" "+item.Summary)
	}
	addField("fact", request.Fact)
	addField("basis", request.Basis+" "+request.BasisPredicate)
	addField("decision", request.Decision)
	addField("from", string(request.ValidFrom))
	addField("until", string(request.ValidTo))
	addField("ttl", request.TTL)
	for _, text := range request.Evidence {
		addField("evidence", text)
	}
	for _, cited := range request.Cite {
		addField("cites", cited)
	}
	addField("claims", request.Authority+" "+request.Source)
	return fields
}

// listOtherFields returns, as JSON, each member of encodedRequest that is not in knownFieldNames. A field that is added
// to [firewall.Request] is thus displayed without a change to this package.
func listOtherFields(encodedRequest string) []proposalField {
	var members map[string]jsontext.Value
	if err := json.Unmarshal([]byte(encodedRequest), &members); err != nil {
		return []proposalField{{label: "line", text: encodedRequest}}
	}
	for name := range strings.FieldsSeq(knownFieldNames) {
		delete(members, name)
	}

	var fields []proposalField
	for _, name := range slices.Sorted(maps.Keys(members)) {
		fields = append(fields, proposalField{label: name, text: string(members[name])})
	}
	return fields
}
