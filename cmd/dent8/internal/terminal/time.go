package terminal

import (
	"fmt"
	"time"

	"dent8/internal/primitive"
)

// FormatTime formats timestamp. On a terminal the result is relative to now, such as "3h ago", or a date if the
// difference is 60 days or more. In a pipe it is in RFC 3339 format.
func (p *Printer) FormatTime(timestamp, now primitive.Time) string {
	const day = 24 * time.Hour
	if p.width == 0 {
		return timestamp.String()
	}

	difference := time.UnixMilli(int64(now)).Sub(time.UnixMilli(int64(timestamp)))
	format := "%d%s ago"
	if difference < 0 {
		difference = difference.Abs()
		format = "in %d%s"
	}

	switch {
	case difference < time.Minute:
		return fmt.Sprintf(format, difference/time.Second, "s")
	case difference < time.Hour:
		return fmt.Sprintf(format, difference/time.Minute, "m")
	case difference < 2*day:
		return fmt.Sprintf(format, difference/time.Hour, "h")
	case difference < 60*day:
		return fmt.Sprintf(format, difference/day, "d")
	default:
		return timestamp.String()[:len(time.DateOnly)]
	}
}
