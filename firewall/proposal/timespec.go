package proposal

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"time"

	"dent8/internal/primitive"
)

// A TimeSpec is a time expression, as [primitive.ParsePeriod] reads it. In JSON it may be a number.
type TimeSpec string

// FormatTimeSpec returns the TimeSpec that denotes exactly t.
func FormatTimeSpec(t primitive.Time) TimeSpec {
	return TimeSpec(time.UnixMilli(int64(t)).UTC().Format(time.RFC3339Nano))
}

// UnmarshalJSON decodes a string or a number.
func (s *TimeSpec) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '0' {
		*s = TimeSpec(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// parsePeriod returns the period that s denotes, which is zero if s is empty. Errors start with field.
func (s TimeSpec) parsePeriod(field string, now primitive.Time) (primitive.Period, error) {
	if s == "" {
		return primitive.Period{}, nil
	}
	period, err := primitive.ParsePeriod(string(s), now)
	if err != nil {
		return primitive.Period{}, fmt.Errorf("%s: %w", field, err)
	}
	return period, nil
}

// ParseStart returns the first millisecond of s, or 0 if s is empty.
func (s TimeSpec) ParseStart(field string, now primitive.Time) (primitive.Time, error) {
	period, err := s.parsePeriod(field, now)
	return period.Start, err
}

// ParseEnd returns s as an exclusive upper bound, so that a date includes that day.
func (s TimeSpec) ParseEnd(field string, now primitive.Time) (primitive.Time, error) {
	period, err := s.parsePeriod(field, now)
	return period.End, err
}

// ParseCutoff returns s as an inclusive upper bound on recording times: the last millisecond of a date, or now if
// that date is today.
func (s TimeSpec) ParseCutoff(field string, now primitive.Time) (primitive.Time, error) {
	period, err := s.parsePeriod(field, now)
	if period.Start <= now && now < period.End {
		return now, err
	}
	return max(period.Start, period.End-1), err
}
