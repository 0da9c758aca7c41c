package primitive

import (
	"strconv"
	"strings"
	"time"
)

// A Time is unix milliseconds. The zero Time means unset.
type Time int64

// MaxTime is the last millisecond of the year 9999. No time or duration in the
// log is larger, so their sums cannot overflow.
const MaxTime = 253402300799999

// TimeOf returns t in unix milliseconds.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// String returns t in RFC 3339, in UTC.
func (t Time) String() string { return time.UnixMilli(int64(t)).UTC().Format(time.RFC3339) }

// A Period is the interval that a time expression denotes. For a date, a month
// or a year, End is the start of the next one. For an instant, End equals Start.
type Period struct {
	Start, End Time
}

// ParseTime returns the start of the period that [ParsePeriod] reads from s.
func ParseTime(s string, now Time) (Time, error) {
	period, err := ParsePeriod(s, now)
	return period.Start, err
}

// ParsePeriod reads "now", an offset such as +12h or -7d, a year, a month, a date,
// a date and time, or unix milliseconds. Without a zone, the time is in UTC.
func ParsePeriod(s string, now Time) (Period, error) {
	s = strings.TrimSpace(s)
	period, ok := parseCalendarPeriod(s)
	if !ok {
		instant, err := parseInstant(s, now)
		if err != nil {
			return Period{}, err
		}
		period = Period{Start: instant, End: instant}
	}
	if period.Start < 0 || period.Start > MaxTime {
		return Period{}, invalidArgumentf("the time %q is outside the years 1970 to 9999", s)
	}

	// The epoch is stored as 1, because 0 means unset.
	return Period{Start: max(period.Start, 1), End: min(max(period.End, 1), MaxTime)}, nil
}

func parseCalendarPeriod(s string) (Period, bool) {
	for _, format := range []struct {
		layout              string
		years, months, days int
	}{
		{layout: time.DateOnly, days: 1},
		{layout: "2006/1/2", days: 1},
		{layout: "2 Jan 2006", days: 1},
		{layout: "2-Jan-2006", days: 1},
		{layout: "2 January 2006", days: 1},
		{layout: "Jan 2, 2006", days: 1},
		{layout: "January 2, 2006", days: 1},
		{layout: "2006-01", months: 1},
		{layout: "2006", years: 1},
	} {
		if start, err := time.Parse(format.layout, s); err == nil {
			end := start.AddDate(format.years, format.months, format.days)
			return Period{Start: TimeOf(start), End: TimeOf(end)}, true
		}
	}
	return Period{}, false
}

func parseInstant(s string, now Time) (Time, error) {
	if strings.EqualFold(s, "now") {
		return now, nil
	}
	if milliseconds, err := strconv.ParseUint(s, 10, 63); err == nil {
		return Time(milliseconds), checkMilliseconds(s)
	}
	if strings.HasPrefix(s, "+") || strings.HasPrefix(s, "-") {
		offset, ok := parseDurationTerms(s[1:])
		if s[0] == '-' {
			offset = -offset
		}
		if ok {
			return now + Time(offset), nil
		}
	}

	normalized := strings.Replace(strings.TrimSuffix(strings.ToUpper(s), " UTC"), "T", " ", 1)
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04"} {
		for _, zoneLayout := range []string{"Z07:00", "Z0700", " Z07:00", " Z0700", ""} {
			if parsed, err := time.Parse(layout+zoneLayout, normalized); err == nil {
				return TimeOf(parsed), nil
			}
		}
	}
	return 0, invalidArgumentf("%q is not a time", s).
		WithHint("give now, +12h, -7d, 2027, 2027-01-04, 2027-01-04T09:30 (UTC), RFC 3339 or unix milliseconds")
}

// checkMilliseconds rejects digits that are more likely seconds, a count, or a date without separators.
func checkMilliseconds(digits string) error {
	const minDigits = 11
	isCompactTimestamp := false
	for _, layout := range []string{"200601021504", "20060102150405"} {
		if _, err := time.Parse(layout, digits); err == nil && strings.HasPrefix(digits, "20") {
			isCompactTimestamp = true
		}
	}
	if digits == "0" || (len(digits) >= minDigits && !isCompactTimestamp) {
		return nil
	}
	return invalidArgumentf(
		"the time %s is ambiguous: a number other than a year is read as unix milliseconds", digits).
		WithHint("for unix seconds append 000; write a date as 2027-01-04, and an offset as +30d")
}
