package fact_test

import (
	"testing"

	"dent8/firewall/fact"
)

func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		`" text\n"`, `{"b": 3.10, "a": [null, "\u00e9"]}`, `-0`, `{"a":1,"a":2}`, `"\ud800"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		value, err := fact.ParseValue(raw)
		if err != nil || value.String() == "" || len(value.String()) > fact.MaxValueBytes {
			return
		}
		if err := value.Validate(); err != nil {
			t.Errorf("ParseValue returned %q, which Validate rejects: %v", value, err)
		}
	})
}
