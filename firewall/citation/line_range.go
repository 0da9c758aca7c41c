package citation

import (
	"strconv"
	"strings"
)

// cutLineRange splits spec around the separator of a trailing :FROM[-TO] or #LFROM[-LTO]. Either number may have the
// prefix L in either form. found is false if spec has no such suffix. The numbers are not validated.
func cutLineRange(spec string) (path, suffix string, found bool) {
	index := strings.LastIndexAny(spec, ":#")
	if index <= 0 {
		return spec, "", false
	}

	suffix = spec[index+1:]
	isAnchor := spec[index] == '#' && !strings.HasPrefix(suffix, "L")
	numbers := strings.ReplaceAll(suffix, "L", "")
	isNumeric := numbers != "" && strings.Trim(numbers, "0123456789-") == ""
	if isAnchor || !isNumeric {
		return spec, "", false
	}
	return spec[:index], suffix, true
}

// parseLineRange parses a suffix from [cutLineRange]. ok is false unless 1 <= from <= to < 2^30.
func parseLineRange(suffix string) (from, to int, ok bool) {
	firstText, lastText, hasEnd := strings.Cut(suffix, "-")
	if !hasEnd {
		lastText = firstText
	}

	first, firstErr := strconv.ParseUint(strings.TrimPrefix(firstText, "L"), 10, 30)
	last, lastErr := strconv.ParseUint(strings.TrimPrefix(lastText, "L"), 10, 30)
	isValid := firstErr == nil && lastErr == nil && first >= 1 && first <= last
	return int(first), int(last), isValid
}
