package proposal

import (
	"strings"
	"testing"

	"dent8/internal/errcode"
)

func FuzzProposal(f *testing.F) {
	f.Add(`{"subject":"repo:app","predicate":"note","value":"text","ttl":"1h","cite":["a.go:1-2"],"evidence":["e"]}`)
	f.Add(`{"op":"Derive","subject":"dent8://a/b/c","value":{"b":[1.0]},` +
		`"basis":"a:b","basis_predicate":"d","valid_from":5,"valid_to":"+1d"}`)
	f.Add(`{"op":"used_in_decision","subject":"a:b","predicate":"c","decision":"d",` +
		`"fact":"0123abcd","authority":"LOW","source":"agent"}`)
	f.Fuzz(func(t *testing.T, line string) {
		r, err := Decode([]byte(line))
		if err == nil {
			again, err := Decode([]byte(r.Encode()))
			hasChanged := err == nil && again.Encode() != r.Encode()
			isUnreadable := err != nil && !errcode.Is(err, errcode.LimitExceeded)
			if strings.Contains(r.Encode(), "\n") || hasChanged || isUnreadable {
				t.Errorf("%s came back as %s: %v", r.Encode(), again.Encode(), err)
			}
		}
		if err == nil {
			_, err = r.Parse(1799088440832)
		}
		if err != nil && !errcode.Is(err, errcode.InvalidArgument) && !errcode.Is(err, errcode.LimitExceeded) {
			t.Errorf("a bad line is not reported as one: %v", err)
		}
	})
}
