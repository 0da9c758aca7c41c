package terminal

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const (
	columnGap = 2
	// minTruncatedWidth is the width below which a column is not truncated to fit the terminal.
	minTruncatedWidth = 12
	// maxPaddedWidth limits a column's width, unless the terminal is wider. In a pipe, a longer cell overflows.
	maxPaddedWidth = 60
)

// Table prints header and rows in aligned columns, and omits columns that are empty in every row. On a terminal it
// truncates the widest columns to fit. In a pipe it truncates nothing.
func (p *Printer) Table(header []string, rows [][]any) {
	headerCells := make([]Text, len(header))
	for index, title := range header {
		headerCells[index] = Dim.Apply(title)
	}

	rowCells := make([][]Text, len(rows))
	for rowIndex, row := range rows {
		rowCells[rowIndex] = make([]Text, len(header))
		for index, value := range row {
			rowCells[rowIndex][index] = escapePart(value)
		}
	}

	columnWidths := p.computeColumnWidths(header, rowCells)
	p.printRow(headerCells, columnWidths)
	for _, cells := range rowCells {
		p.printRow(cells, columnWidths)
	}
}

// computeColumnWidths returns the width of each column, which is 0 for a column that is empty in all rows.
func (p *Printer) computeColumnWidths(header []string, rows [][]Text) []int {
	columnWidths := make([]int, len(header))
	for _, cells := range rows {
		for index, cell := range cells {
			columnWidths[index] = max(columnWidths[index], measureWidth(cell.Text))
		}
	}

	tableWidth := -columnGap
	for index, title := range header {
		if columnWidths[index] > 0 {
			columnWidths[index] = min(max(columnWidths[index], len(title)), max(p.width, maxPaddedWidth))
			tableWidth += columnWidths[index] + columnGap
		}
	}

	for p.width > 0 && tableWidth > p.width {
		maxWidth := slices.Max(columnWidths)
		if maxWidth <= minTruncatedWidth {
			break
		}
		columnWidths[slices.Index(columnWidths, maxWidth)]--
		tableWidth--
	}
	return columnWidths
}

// printRow prints cells without trailing padding.
func (p *Printer) printRow(cells []Text, columnWidths []int) {
	lastIndex := len(cells) - 1
	for lastIndex > 0 && (columnWidths[lastIndex] == 0 || cells[lastIndex].Text == "") {
		lastIndex--
	}

	for index, cell := range cells[:lastIndex+1] {
		if columnWidths[index] == 0 {
			continue
		}
		if p.width > 0 {
			cell.Text = truncateToWidth(cell.Text, columnWidths[index])
		}

		p.writeText(cell)
		if index < lastIndex {
			padding := max(columnWidths[index]-measureWidth(cell.Text), 0)
			p.Raw(strings.Repeat(" ", padding+columnGap))
		}
	}
	p.Line()
}

// measureRuneWidth returns the number of terminal cells that r occupies.
func measureRuneWidth(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	if unicode.Is(unicode.Mn, r) {
		return 0
	}

	kind := width.LookupRune(r).Kind()
	if kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// measureWidth returns the number of terminal cells that text occupies.
func measureWidth(text string) int {
	cellCount := 0
	for _, r := range text {
		cellCount += measureRuneWidth(r)
	}
	return cellCount
}

// truncateToWidth returns text if it fits in maxWidth cells, and otherwise a prefix and an ellipsis that do.
func truncateToWidth(text string, maxWidth int) string {
	if measureWidth(text) <= maxWidth {
		return text
	}

	prefixWidth := 0
	for offset, r := range text {
		prefixWidth += measureRuneWidth(r)
		if prefixWidth >= maxWidth {
			return text[:offset] + "…"
		}
	}
	return text
}
