package primitive

import (
	"math"
	"strconv"
	"strings"
)

// A Duration is a number of milliseconds.
type Duration int64

const (
	millisecond Duration = 1
	second               = 1000 * millisecond
	minute               = 60 * second
	hour                 = 60 * minute
	day                  = 24 * hour
	week                 = 7 * day
	year                 = 365 * day
)

// ParseDuration reads a positive duration: one or more terms of a number and a
// unit, such as 12h, 1h30m, 1.5h or "30 min". A year is 365 days.
func ParseDuration(s string) (Duration, error) {
	duration, ok := parseDurationTerms(strings.TrimSpace(s))
	if !ok || duration == 0 {
		return 0, invalidArgumentf("%q is not a duration", s).
			WithHint("give a positive number and ms, s, m (minutes), h, d, w or y, for example 12h or 1h30m")
	}
	return duration, nil
}

// parseDurationTerms returns the sum of the terms of text. ok is false for invalid syntax or a sum above MaxTime.
func parseDurationTerms(text string) (total Duration, ok bool) {
	const numberChars = "0123456789."
	for {
		afterNumber := strings.TrimLeft(text, numberChars)
		count, err := strconv.ParseFloat(text[:len(text)-len(afterNumber)], 64)

		unitEnd := strings.IndexAny(afterNumber, numberChars)
		if unitEnd < 0 {
			unitEnd = len(afterNumber)
		}
		unit := lookupUnit(strings.TrimSpace(afterNumber[:unitEnd]))

		length := math.Round(count * float64(unit))
		if err != nil || unit == 0 || length > float64(MaxTime-total) {
			return 0, false
		}
		total += Duration(length)

		text = afterNumber[unitEnd:]
		if text == "" {
			return total, true
		}
	}
}

// lookupUnit returns the length of the named unit, or 0. Names are lowercase, since 1M could mean a month.
func lookupUnit(name string) Duration {
	switch name {
	case "ms":
		return millisecond
	case "s", "sec", "secs", "second", "seconds":
		return second
	case "m", "min", "mins", "minute", "minutes":
		return minute
	case "h", "hr", "hrs", "hour", "hours":
		return hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return week
	case "y", "yr", "year", "years":
		return year
	}
	return 0
}

// String returns d in the largest unit up to a week that divides it.
func (d Duration) String() string {
	unitName := "ms"
	for _, name := range []string{"s", "m", "h", "d", "w"} {
		if d%lookupUnit(name) == 0 {
			unitName = name
		}
	}
	return strconv.FormatInt(int64(d/lookupUnit(unitName)), 10) + unitName
}
