package instructions

import (
	"iter"
	"slices"
	"strings"

	"dent8/firewall/instructions/rules"
)

// ruleSeparator is written between two rules that [rules.Split] would otherwise combine.
const ruleSeparator = "<!-- -->"

const maxHeadingLevel = 6

// A section is a run of entries with one path scope, whose rules have one origin. Its body is ordinary Markdown, from
// which [rules.Split] recovers each text and heading, so a rule needs no receipt of its own.
type section struct {
	origin    sectionOrigin
	appliesTo []string
	items     []sectionItem
}

// A sectionItem is a rule or a receipt, as Markdown.
type sectionItem struct {
	heading string
	text    string
	// leadInBytes is [rules.Rule.LeadInBytes].
	leadInBytes int
}

// groupSections distributes entries to sections: the unscoped entries, then each scope in order of first occurrence.
func groupSections(entries []Entry) []*section {
	scopeKeys := []string{""}
	entriesByScope := map[string][]Entry{"": nil}
	for _, entry := range entries {
		key := strings.Join(entry.AppliesTo, "\x00")
		if _, ok := entriesByScope[key]; !ok {
			scopeKeys = append(scopeKeys, key)
		}
		entriesByScope[key] = append(entriesByScope[key], entry)
	}

	var sections []*section
	for _, key := range scopeKeys {
		var current *section
		for _, entry := range entriesByScope[key] {
			item, origin := newSectionItem(entry)
			if current == nil || !current.canAppend(item, origin) {
				current = &section{appliesTo: entry.AppliesTo}
				sections = append(sections, current)
			}
			if origin != (sectionOrigin{}) {
				current.origin = origin
			}
			current.items = append(current.items, item)
		}
	}
	return sections
}

// newSectionItem returns entry as a rule with its origin if that is possible, and otherwise as a receipt.
func newSectionItem(entry Entry) (sectionItem, sectionOrigin) {
	text := entry.Value.Text
	if entry.IsRule && len(entry.Markers) == 0 && canWriteVerbatim(entry) {
		document, err := splitSectionBody(strings.Split("\n"+text, "\n"))
		if err == nil && len(document.Rules) == 1 && document.Rules[0].Text == text {
			item := sectionItem{heading: entry.Heading, text: text, leadInBytes: document.Rules[0].LeadInBytes}
			return item, sectionOrigin{name: entry.Name, authority: entry.Authority, source: entry.Source}
		}
	}
	return sectionItem{heading: entry.Heading, text: formatReceipt(entry)}, sectionOrigin{}
}

func (s *section) canAppend(item sectionItem, origin sectionOrigin) bool {
	// Markdown has no syntax that returns from a heading to the top level.
	leavesHeading := item.heading == "" && s.items[len(s.items)-1].heading != ""
	hasOtherOrigin := origin != sectionOrigin{} && s.origin != sectionOrigin{} && origin != s.origin
	return !leavesHeading && !hasOtherOrigin
}

func (s *section) render(needsBreak bool) string {
	blocks := []string{formatSectionComment(s.origin)}
	if needsBreak {
		blocks = append(blocks, "---")
	}
	topLevel := 1
	if len(s.appliesTo) > 0 {
		blocks = append(blocks, formatScopeTitle(s.appliesTo))
		topLevel++
	}

	var openTitles []string
	for items := range splitRuns(s.items, func(a, b sectionItem) bool { return a.heading == b.heading }) {
		titles := formatHeading(items[0].heading, maxHeadingLevel-topLevel+1)

		// The last title is written even if it is open, because that closes its subsections.
		sharedCount := 0
		for sharedCount < min(len(titles)-1, len(openTitles)) && titles[sharedCount] == openTitles[sharedCount] {
			sharedCount++
		}
		for index := sharedCount; index < len(titles); index++ {
			blocks = append(blocks, strings.Repeat("#", topLevel+index)+" "+titles[index])
		}
		openTitles = titles
		blocks = append(blocks, renderItems(items))
	}
	return strings.Join(blocks, "\n\n")
}

// renderItems joins the items of one heading, with few separators, such that they split into the same items again.
func renderItems(items []sectionItem) string {
	var result strings.Builder
	var previous []sectionItem
	for group := range splitRuns(items, areSiblings) {
		text := joinSiblings(group)
		if !splitsInto(text, group) {
			text = joinSeparately(group)
		}

		if previous != nil {
			result.WriteString("\n\n")
			if !splitsInto(joinSiblings(previous)+"\n\n"+text, slices.Concat(previous, group)) {
				result.WriteString(ruleSeparator + "\n\n")
			}
		}
		result.WriteString(text)
		previous = group
	}

	if !splitsInto(result.String(), items) {
		return joinSeparately(items)
	}
	return result.String()
}

// areSiblings reports whether b can follow a in the same list or table.
func areSiblings(a, b sectionItem) bool {
	leadIn := a.text[:a.leadInBytes]
	if leadIn != b.text[:b.leadInBytes] {
		return false
	}

	// A code block that follows a list or table belongs to its last item, and ends it.
	if strings.Contains(a.text[a.leadInBytes:], "\n```") {
		return false
	}
	marker := getListMarker(a.text[a.leadInBytes:])
	return marker == getListMarker(b.text[b.leadInBytes:]) && (marker != "" || leadIn != "")
}

// getListMarker returns the bullet or the number delimiter with which text starts, or "".
func getListMarker(text string) string {
	word, _, _ := strings.Cut(text, " ")
	marker := strings.TrimLeft(word, "0123456789")
	if len(marker) == 1 && strings.Contains("-*+.)", marker) {
		return marker
	}
	return ""
}

// joinSiblings writes the shared lead-in of items once.
func joinSiblings(items []sectionItem) string {
	lines := []string{items[0].text}
	for _, item := range items[1:] {
		lines = append(lines, item.text[item.leadInBytes:])
	}
	return strings.Join(lines, "\n")
}

func joinSeparately(items []sectionItem) string {
	texts := make([]string, len(items))
	for index, item := range items {
		texts[index] = item.text
	}
	return strings.Join(texts, "\n\n"+ruleSeparator+"\n\n")
}

// splitsInto reports whether the rules of body are exactly the texts of items.
func splitsInto(body string, items []sectionItem) bool {
	document, err := splitSectionBody(strings.Split("\n"+body, "\n"))
	return err == nil && slices.EqualFunc(document.Rules, items, func(rule rules.Rule, item sectionItem) bool {
		return rule.Text == item.text
	})
}

// splitSectionBody splits the lines of a section, of which the first must be blank so that none is front matter. Each
// fixed line of the block is read as a thematic break, which ends any rule.
func splitSectionBody(lines []string) (*rules.Document, error) {
	var body []byte
	for _, line := range lines {
		if isBoilerplate(line) {
			line = "***"
		}
		body = append(append(body, line...), '\n')
	}
	return rules.Split(body)
}

// splitRuns yields the maximal runs of items in which every two neighbors satisfy isSameRun.
func splitRuns(items []sectionItem, isSameRun func(a, b sectionItem) bool) iter.Seq[[]sectionItem] {
	return func(yield func([]sectionItem) bool) {
		start := 0
		for end := 1; end <= len(items); end++ {
			if end < len(items) && isSameRun(items[end-1], items[end]) {
				continue
			}
			if !yield(items[start:end]) {
				return
			}
			start = end
		}
	}
}
