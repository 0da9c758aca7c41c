package mcpserver

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"dent8/firewall/audit"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/safetext"
)

// Hosts reject a result of more than 25,000 tokens, and a hash uses at least one token for every two characters.
const (
	maxResultBytes = 40_000
	maxPackChars   = 20_000
	// maxListItems bounds the search for a list length. More items never fit in maxResultBytes.
	maxListItems = 400
	// maxNestedItems limits a list inside an item or a nested result.
	maxNestedItems = 10
	// maxStringChars is the length of a truncated string.
	maxStringChars = 500
)

// A resultList is the field of a result that grows with the log.
type resultList struct {
	fieldName string
	length    int
	// setLength sets the field to count of its original items.
	setLength func(count int)
	// advice describes which items remain after truncation, and how to get the others.
	advice string
}

// encodeWithinLimit returns toolResult as JSON of at most maxResultBytes. It may truncate the lists of toolResult in
// place. The JSON field "cut" then describes each omission.
func encodeWithinLimit(toolResult result.Result) ([]byte, error) {
	notes := truncateNestedLists(toolResult)
	list := findResultList(toolResult)
	if list.length <= maxListItems {
		data, err := encodeWithNotes(toolResult, notes, false)
		if err != nil || len(data) <= maxResultBytes {
			return data, err
		}
	}

	encodeItems := func(count int, shortenStrings bool) ([]byte, error) {
		list.setLength(count)
		allNotes := slices.Clip(notes)
		if count < list.length {
			note := fmt.Sprintf("%s: %d of %d shown, %s", list.fieldName, count, list.length, list.advice)
			allNotes = append(allNotes, note)
		}
		return encodeWithNotes(toolResult, allNotes, shortenStrings)
	}
	exceedsLimit := func(count int, shortenStrings bool) bool {
		data, _ := encodeItems(count, shortenStrings) // the final call returns any error
		return len(data) > maxResultBytes
	}

	// explain is the only way to read a long value in full, so its strings are truncated only as a last resort.
	_, isExplain := toolResult.(*query.ExplainResult)
	shortenStrings := !isExplain || exceedsLimit(0, false)

	count := sort.Search(min(list.length, maxListItems), func(count int) bool {
		return exceedsLimit(count+1, shortenStrings)
	})
	return encodeItems(count, shortenStrings)
}

// findResultList returns the list of toolResult. For a result without one, it returns a list of length 0.
func findResultList(toolResult result.Result) resultList {
	const filterAdvice = "narrow the call with kind, key, predicate, match or path"
	getFact := func(item *result.Fact) *result.Fact { return item }

	switch typed := toolResult.(type) {
	case *query.FactsResult:
		return newAuthorityList("facts", &typed.Facts, getFact, filterAdvice)
	case *query.ExplainResult:
		getRivalFact := func(rival result.Rival) *result.Fact { return rival.Fact }
		return newAuthorityList("others", &typed.Others, getRivalFact, "search them with list_facts")
	case *query.ConflictsResult:
		getFirstRival := func(conflict query.Conflict) *result.Fact { return conflict.Rivals[0].Fact }
		return newAuthorityList("conflicts", &typed.Conflicts, getFirstRival, "`dent8 conflicts` lists all")
	case *query.ReplayResult:
		events := typed.Events
		return resultList{
			fieldName: "events",
			length:    len(events),
			setLength: func(count int) { typed.Events = events[len(events)-count:] },
			advice:    "the latest; for earlier ones, pass as_of",
		}
	case *audit.VerifyResult:
		findings := typed.Findings
		return resultList{
			fieldName: "findings",
			length:    len(findings),
			setLength: func(count int) { typed.Findings = findings[:count] },
			advice:    "the first; `dent8 verify` lists all",
		}
	default:
		return resultList{setLength: func(int) {}}
	}
}

// newAuthorityList returns a list that keeps the items of highest authority, so that facts of lower authority cannot
// displace them.
func newAuthorityList[T any](fieldName string, field *[]T, getFact func(T) *result.Fact, advice string) resultList {
	items := *field
	setLength := func(count int) {
		slices.SortStableFunc(items, func(a, b T) int {
			return cmp.Compare(getFact(b).Authority, getFact(a).Authority)
		})
		*field = items[:count]
	}

	return resultList{
		fieldName: fieldName,
		length:    len(items),
		setLength: setLength,
		advice:    "highest authority first; " + advice,
	}
}

// truncateNestedLists applies fixed limits to the secondary lists of toolResult, and returns notes on the omissions.
func truncateNestedLists(toolResult result.Result) []string {
	switch typed := toolResult.(type) {
	case *query.ExplainResult:
		return truncateField("contradicted_by", &typed.ContradictedBy, maxListItems/4)
	case *query.ReplayResult:
		if typed.Current == nil {
			return nil
		}
		return slices.Concat(
			truncateField("current.others", &typed.Current.Others, maxNestedItems),
			truncateField("current.contradicted_by", &typed.Current.ContradictedBy, maxNestedItems),
		)
	case *query.ConflictsResult:
		return truncateRivals(typed.Conflicts)
	default:
		return nil
	}
}

// truncateField truncates *field to maxCount items. It returns one note if it removed any, and otherwise nil.
func truncateField[T any](fieldName string, field *[]T, maxCount int) []string {
	length := len(*field)
	if length <= maxCount {
		return nil
	}

	*field = (*field)[:maxCount]
	return []string{fmt.Sprintf("%s: %d of %d shown", fieldName, maxCount, length)}
}

// truncateRivals limits the rivals of each conflict. It returns one note if it removed any, and otherwise nil.
func truncateRivals(conflicts []query.Conflict) []string {
	isTruncated := false
	for index, conflict := range conflicts {
		if len(conflict.Rivals) > maxNestedItems {
			conflicts[index].Rivals = conflict.Rivals[:maxNestedItems]
			isTruncated = true
		}
	}

	if !isTruncated {
		return nil
	}
	return []string{fmt.Sprintf("rivals: at most %d of each conflict shown; explain has more", maxNestedItems)}
}

// A truncatedResult is a result followed by the description of what it omits.
type truncatedResult struct {
	Result jsontext.Value `json:",embed"`
	Notes  []string       `json:"cut"`
}

// encodeWithNotes returns toolResult as JSON, with notes in the field "cut". If shortenStrings is true, it truncates
// long strings.
func encodeWithNotes(toolResult result.Result, notes []string, shortenStrings bool) ([]byte, error) {
	data, err := result.Encode(toolResult)
	if err != nil {
		return nil, err
	}

	if shortenStrings {
		truncatedData, isTruncated, err := truncateStrings(data)
		if err != nil {
			return nil, err
		}
		if isTruncated {
			const format = "strings that end in … were truncated to %d characters; " +
				"explain returns a full value if it fits"
			data = truncatedData
			notes = append(slices.Clip(notes), fmt.Sprintf(format, maxStringChars))
		}
	}
	if len(notes) == 0 {
		return data, nil
	}

	truncated := truncatedResult{Result: data, Notes: notes}
	data, err = json.Marshal(truncated, jsontext.AllowInvalidUTF8(true))
	return []byte(safetext.EscapeLine(string(data))), err
}

// truncateStrings returns the JSON document data with every string truncated to maxStringChars characters.
func truncateStrings(data []byte) (truncatedData []byte, isTruncated bool, err error) {
	var output bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	encoder := jsontext.NewEncoder(&output)

	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return output.Bytes(), isTruncated, nil
		}
		if err != nil {
			return nil, false, err
		}

		if token.Kind() == '"' {
			prefix, droppedCount := safetext.Truncate(token.String(), maxStringChars)
			if droppedCount > 0 {
				token = jsontext.String(prefix + "…")
				isTruncated = true
			}
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, false, err
		}
	}
}
