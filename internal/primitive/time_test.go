package primitive

import (
	"testing"
	"time"

	"dent8/internal/errcode"
)

func TestParseDuration(t *testing.T) {
	for text, expected := range map[string]time.Duration{
		"1h30m": 90 * time.Minute, "30min": 30 * time.Minute, "1y": 365 * 24 * time.Hour,
		"1.5h": 90 * time.Minute, "2 days 1h": 49 * time.Hour, "1m5ms": time.Minute + 5*time.Millisecond,
	} {
		if actual, err := ParseDuration(text); err != nil || int64(actual) != expected.Milliseconds() {
			t.Errorf("%q: got %v, %v, expected %v", text, actual, err, expected)
		}
	}
	for _, text := range []string{"", "5", "h", "1h30", "0s", "-1h", "1M", "1mo", "1e3s", "1..5h", "8000y100y"} {
		if _, err := ParseDuration(text); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("%q: got %v, expected %s", text, err, errcode.InvalidArgument)
		}
	}
}

func TestDurationString(t *testing.T) {
	for text, expected := range map[string]string{"90m": "90m", "7200000ms": "2h"} {
		if duration, err := ParseDuration(text); err != nil || duration.String() != expected {
			t.Errorf("%q: got %v, %v, expected %s", text, duration, err, expected)
		}
	}
}

func TestParseTime(t *testing.T) {
	const now Time = 1_800_000_000_000
	for text, expected := range map[string]Time{
		"now":                         now,
		"+12h":                        now + 43_200_000,
		"-7d":                         now - 604_800_000,
		"+5ms":                        now + 5,
		"0":                           1,
		"1700000000000":               1_700_000_000_000,
		"2027-01-04":                  1_799_020_800_000,
		"2027-01-04T01:00:00.5+01:00": 1_799_020_800_500,
		"2027-01-04 02:00:00+0200":    1_799_020_800_000,
	} {
		if actual, err := ParseTime(text, now); err != nil || actual != expected {
			t.Errorf("%q: got %d, %v, expected %d", text, actual, err, expected)
		}
	}

	for _, text := range []string{
		"", "12h", "01/02/2027", "1799088440", "20270304", "-5", "+99999999999w", "-9999w", "999999999999999999",
	} {
		if _, err := ParseTime(text, now); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("%q: got %v, expected %s", text, err, errcode.InvalidArgument)
		}
	}
}

func TestParsePeriod(t *testing.T) {
	const now Time = 1_799_020_800_000 // 2027-01-04
	for text, expected := range map[string][2]string{
		"2027":                    {"2027-01-01T00:00:00Z", "2028-01-01T00:00:00Z"},
		"2028-02":                 {"2028-02-01T00:00:00Z", "2028-03-01T00:00:00Z"},
		"2027-01-31":              {"2027-01-31T00:00:00Z", "2027-02-01T00:00:00Z"},
		"2027/01/31":              {"2027-01-31T00:00:00Z", "2027-02-01T00:00:00Z"},
		"Jan 31, 2027":            {"2027-01-31T00:00:00Z", "2027-02-01T00:00:00Z"},
		"9999-12-31":              {"9999-12-31T00:00:00Z", "9999-12-31T23:59:59Z"},
		"2027-01-04T09:30":        {"2027-01-04T09:30:00Z", "2027-01-04T09:30:00Z"},
		"2027-01-04 09:30:15":     {"2027-01-04T09:30:15Z", "2027-01-04T09:30:15Z"},
		"2027-01-04 09:30:15 UTC": {"2027-01-04T09:30:15Z", "2027-01-04T09:30:15Z"},
		"2027-01-04 09:30 -0100":  {"2027-01-04T10:30:00Z", "2027-01-04T10:30:00Z"},
		"-1h30m":                  {"2027-01-03T22:30:00Z", "2027-01-03T22:30:00Z"},
	} {
		period, err := ParsePeriod(text, now)
		if actual := [2]string{period.Start.String(), period.End.String()}; err != nil || actual != expected {
			t.Errorf("%q: got %v, %v, expected %v", text, actual, err, expected)
		}
	}
	for _, text := range []string{"30", "1000", "202703", "202703040930", "20270304093000", "2027-02-30", "+100"} {
		if _, err := ParsePeriod(text, now); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("%q: got %v, expected %s", text, err, errcode.InvalidArgument)
		}
	}
}
