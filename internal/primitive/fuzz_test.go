package primitive_test

import (
	"testing"

	"dent8/internal/primitive"
)

func FuzzName(f *testing.F) {
	f.Add("repo:app", "Repo.test-command")
	f.Add(" File : src/e\u0301 %2F.go", "a b")
	f.Add("dent8://repo/a%2Fb/note", "")
	f.Add("a-b:c", "A b.a_b. c")
	f.Fuzz(func(t *testing.T, subject, predicate string) {
		name, err := primitive.ParseName(subject, predicate)
		if err != nil {
			return
		}
		if reparsed, err := primitive.ParseURI(name.URI()); err != nil || reparsed != name {
			t.Errorf("%q was parsed from its URI as %q: %v", name, reparsed, err)
		}
		reparsed, err := primitive.ParseName(name.Subject.String(), name.Predicate)
		if err != nil || reparsed != name {
			t.Errorf("%q was parsed again as %q: %v", name, reparsed, err)
		}
		if normalized := name.Stream().Name(); normalized.Stream() != name.Stream() {
			t.Errorf("the normalized spelling %q of %q names another stream", normalized, name)
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{
		"now", "+12h", "-7d", "90ms", "2027-01-04", "2027-01-04T09:30:00.5+02:00", "1799088440832", "+418985450w",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const now = 1799088440832
		if at, err := primitive.ParseTime(text, now); err == nil {
			reparsed, err := primitive.ParseTime(at.String(), now)
			if at < 1 || at > primitive.MaxTime || err != nil || reparsed/1000 != at/1000 {
				t.Errorf("%q is %d, which was parsed again as %d: %v", text, at, reparsed, err)
			}
		}
		if d, err := primitive.ParseDuration(text); err == nil {
			reparsed, err := primitive.ParseDuration(d.String())
			if d < 1 || d > primitive.MaxTime || err != nil || reparsed != d {
				t.Errorf("%q is %d, which was parsed again as %d: %v", text, d, reparsed, err)
			}
		}
	})
}
