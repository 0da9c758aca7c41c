package citation

import (
	"slices"
	"strings"
)

// unpaired is the line number of a line that has no counterpart.
const unpaired = -1

// An alignment pairs the equal lines of two versions of a file.
type alignment struct {
	old, current alignedVersion
}

// An alignedVersion has an empty sentinel line at each end, so that lines are numbered from 1 and the ends are paired.
type alignedVersion struct {
	lines []string
	// counterparts has the number of the equal line in the other version, or unpaired.
	counterparts []int
}

func newAlignedVersion(text *fileText) alignedVersion {
	lines := slices.Concat([]string{""}, slices.Collect(strings.Lines(string(text.data))), []string{""})
	return alignedVersion{lines: lines, counterparts: slices.Repeat([]int{unpaired}, len(lines))}
}

// indexUniqueLines maps each line to its number, or to unpaired if it is blank or occurs more than once.
func (v *alignedVersion) indexUniqueLines() map[string]int {
	numbers := make(map[string]int, len(v.lines))
	for number, line := range v.lines {
		_, isRepeated := numbers[line]
		if isRepeated || strings.TrimSpace(line) == "" {
			number = unpaired
		}
		numbers[line] = number
	}
	return numbers
}

func (v *alignedVersion) isUnpaired(number int) bool {
	return number >= 0 && number < len(v.lines) && v.counterparts[number] == unpaired
}

// alignLines pairs the lines that occur once in each version, and then their equal neighbors (Heckel's algorithm).
// Unlike a diff, this follows a moved block.
func alignLines(old, current *fileText) *alignment {
	a := &alignment{old: newAlignedVersion(old), current: newAlignedVersion(current)}
	a.pairIfEqual(0, 0)
	a.pairIfEqual(len(a.old.lines)-1, len(a.current.lines)-1)

	currentNumbers := a.current.indexUniqueLines()
	for line, oldNumber := range a.old.indexUniqueLines() {
		if currentNumber, ok := currentNumbers[line]; ok {
			a.pairIfEqual(oldNumber, currentNumber)
		}
	}

	for oldNumber := range a.old.lines {
		if currentNumber := a.old.counterparts[oldNumber]; currentNumber != unpaired {
			a.pairIfEqual(oldNumber+1, currentNumber+1)
		}
	}
	for oldNumber := range slices.Backward(a.old.lines) {
		if currentNumber := a.old.counterparts[oldNumber]; currentNumber != unpaired {
			a.pairIfEqual(oldNumber-1, currentNumber-1)
		}
	}
	return a
}

func (a *alignment) pairIfEqual(oldNumber, currentNumber int) {
	areUnpaired := a.old.isUnpaired(oldNumber) && a.current.isUnpaired(currentNumber)
	if areUnpaired && a.old.lines[oldNumber] == a.current.lines[currentNumber] {
		a.old.counterparts[oldNumber] = currentNumber
		a.current.counterparts[currentNumber] = oldNumber
	}
}

// mapRange returns the current range of the old lines from through to. It spans from the first of them that maps to a
// current line to the last.
func (a *alignment) mapRange(from, to int) (first, last int, ok bool) {
	const (
		maxProbedLines = 32
		maxAddedLines  = 50
	)

	first = unpaired
	last = unpaired
	for distance := range min(to-from+1, maxProbedLines) {
		if first == unpaired {
			first = a.mapLine(from+distance, from, to, false)
		}
		if last == unpaired {
			last = a.mapLine(to-distance, from, to, true)
		}
	}

	isBounded := last-first <= 2*(to-from)+maxAddedLines
	return first, last, first != unpaired && first <= last && isBounded
}

// A hunk is an edit. Its bounds are the paired lines around it, in the old and in the current version.
type hunk struct {
	oldBefore, oldAfter         int
	currentBefore, currentAfter int
}

// findHunk returns the edit that contains the unpaired old line oldNumber.
func (a *alignment) findHunk(oldNumber int) hunk {
	edit := hunk{oldBefore: oldNumber, oldAfter: oldNumber}
	for a.old.isUnpaired(edit.oldBefore) {
		edit.oldBefore--
	}
	for a.old.isUnpaired(edit.oldAfter) {
		edit.oldAfter++
	}

	edit.currentBefore = a.old.counterparts[edit.oldBefore]
	edit.currentAfter = edit.currentBefore + 1
	for a.current.isUnpaired(edit.currentAfter) {
		edit.currentAfter++
	}
	return edit
}

// mapLine returns the current number of the old line oldNumber, which is in the range from through to, or unpaired.
// isEnd selects the last line of a replacement instead of the first.
func (a *alignment) mapLine(oldNumber, from, to int, isEnd bool) int {
	if strings.TrimSpace(a.old.lines[oldNumber]) == "" {
		return unpaired
	}
	if !a.old.isUnpaired(oldNumber) {
		return a.old.counterparts[oldNumber]
	}

	edit := a.findHunk(oldNumber)
	if similar := a.findSimilarLine(oldNumber, edit); similar != unpaired {
		return similar
	}

	addedCount := edit.currentAfter - edit.currentBefore - 1
	removedCount := edit.oldAfter - edit.oldBefore - 1
	exceedsRange := edit.oldBefore < from-1 || edit.oldAfter > to+1
	switch {
	case addedCount == removedCount:
		return edit.currentBefore + oldNumber - edit.oldBefore
	case addedCount == 0 || exceedsRange:
		return unpaired
	case isEnd:
		return edit.currentAfter - 1
	}
	return edit.currentBefore + 1
}

// findSimilarLine returns the unpaired current line that is most similar to the old line oldNumber, or unpaired.
func (a *alignment) findSimilarLine(oldNumber int, edit hunk) int {
	const (
		minScore      = 0.6
		sameHunkBonus = 0.3
	)

	oldLine := strings.TrimSpace(a.old.lines[oldNumber])
	bestNumber := unpaired
	bestScore := minScore
	for number, line := range a.current.lines {
		if !a.current.isUnpaired(number) {
			continue
		}

		line = strings.TrimSpace(line)
		prefixLength, suffixLength := measureCommonAffixes(oldLine, line)
		score := 2 * float64(prefixLength+suffixLength) / float64(len(oldLine)+len(line))
		if edit.currentBefore < number && number < edit.currentAfter {
			score += sameHunkBonus
		}

		hasSamePosition := number-edit.currentBefore == oldNumber-edit.oldBefore
		if score > bestScore || score == bestScore && hasSamePosition {
			bestNumber = number
			bestScore = score
		}
	}
	return bestNumber
}

// isReplacedByOneLine reports whether an edit replaced only the old line oldNumber, with only the line currentNumber.
func (a *alignment) isReplacedByOneLine(oldNumber, currentNumber int) bool {
	expected := hunk{
		oldBefore:     oldNumber - 1,
		oldAfter:      oldNumber + 1,
		currentBefore: currentNumber - 1,
		currentAfter:  currentNumber + 1,
	}
	return a.findHunk(oldNumber) == expected && a.old.counterparts[expected.oldAfter] == expected.currentAfter
}
