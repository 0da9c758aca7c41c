package primitive

import (
	"testing"
)

func TestMergeStrictest(t *testing.T) {
	for _, test := range []struct{ a, b, expected Policy }{
		{
			a:        Policy{Floor: High, Values: Many},
			b:        Policy{Floor: Low, Values: Single, TTL: 5},
			expected: Policy{Floor: High, Values: Single, TTL: 5},
		},
		{
			a:        Policy{Floor: High, Values: Single, TTL: 5},
			b:        Policy{Floor: Low, Values: Unique, TTL: 9},
			expected: Policy{Floor: High, Values: Unique, TTL: 5},
		},
	} {
		for _, actual := range []Policy{test.a.MergeStrictest(test.b), test.b.MergeStrictest(test.a)} {
			if actual != test.expected {
				t.Errorf("%v and %v: got %v, expected %v", test.a, test.b, actual, test.expected)
			}
		}
	}
}
