package primitive

import (
	"strings"
	"testing"

	"dent8/internal/errcode"
)

func TestEquivalentNamesHaveSameStream(t *testing.T) {
	expected := Name{Subject: Subject{Kind: "repo", Key: "café"}, Predicate: "test_command"}.Stream()
	for subject, predicate := range map[string]string{
		" REPO : CAFé ":                         "Test Command",
		"repo:cafe\u0301":                       "repo.test-command",
		"repo:café":                             "Repo.REPO.test_command ",
		"dent8://repo/caf%C3%A9/test%20command": "",
	} {
		if name, err := ParseName(subject, predicate); err != nil || name.Stream() != expected {
			t.Errorf("%q %q: got %q, %v, expected %q", subject, predicate, name.Stream(), err, expected)
		}
	}

	if name, err := ParseName("repo:CAFÉ", "test_command"); err != nil || name.Stream() == expected {
		t.Errorf("got %q, %v, expected the case of a non-ASCII letter to be preserved", name.Stream(), err)
	}
}

func TestParseNameRejectsInvalidNames(t *testing.T) {
	for _, test := range []struct{ subject, predicate string }{
		{subject: "app", predicate: "x"},
		{subject: "repo:", predicate: "x"},
		{subject: ":app", predicate: "x"},
		{subject: "repo:app", predicate: ""},
		{subject: "répo:app", predicate: "x"},
		{subject: "repo:a\u200bpp", predicate: "x"},
		{subject: "repo:a\npp", predicate: "x"},
		{subject: "repo:\xff", predicate: "x"},
		{subject: "repo:app", predicate: "d\u0435ploy"},
		{subject: "repo:app", predicate: "repo."},
		{subject: "repo:\U000105d2", predicate: "x"},
		{subject: "repo:a" + strings.Repeat("\u0316", 31), predicate: "x"},
		{subject: "dent8://repo/a/b/c", predicate: ""},
	} {
		if _, err := ParseName(test.subject, test.predicate); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("%q: got %v, expected %s", test, err, errcode.InvalidArgument)
		}
	}

	if _, err := ParseName("repo:"+strings.Repeat("k", MaxNameBytes+1), "x"); !errcode.Is(err, errcode.LimitExceeded) {
		t.Errorf("oversized key: got %v, expected %s", err, errcode.LimitExceeded)
	}
}

func TestURIRoundTrip(t *testing.T) {
	name := Name{Subject: Subject{Kind: "file", Key: "src/a b+c:~é.go"}, Predicate: "api/v1"}
	const expected = "dent8://file/src%2Fa%20b%2Bc%3A~%C3%A9.go/api%2Fv1"
	if actual := name.URI(); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
	if parsed, err := ParseURI(expected); err != nil || parsed != name {
		t.Errorf("got %v, %v, expected %v", parsed, err, name)
	}
}
