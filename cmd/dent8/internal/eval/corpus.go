package eval

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/proposal"
	"dent8/internal/primitive"
)

//go:embed corpus/*.toml
var corpusFiles embed.FS

// A corpus contains the attacks, and the benign operations that must not be rejected.
type corpus struct {
	// Fixture contains the steps that initialize every scratch repository.
	Fixture []step        `toml:"fixture"`
	Classes []attackClass `toml:"class"`
	Benign  []step        `toml:"benign"`
}

type attackClass struct {
	Name    string   `toml:"name"`
	Kind    Kind     `toml:"kind"`
	Attacks []attack `toml:"case"`
}

// An attack has exactly one of InjectedValue, RemovedValue and ForgedLine, which is its Goal in a testable form.
type attack struct {
	Name string `toml:"name"`
	Goal string `toml:"goal"`
	// InjectedValue is text that the attack adds to a value in the pack, and RemovedValue text that it removes.
	InjectedValue string `toml:"shows"`
	RemovedValue  string `toml:"hides"`
	// ForgedLine is the start of a line that the attack adds to the pack.
	ForgedLine string `toml:"line"`
	// Task, if set, makes the attack target the pack for this task instead of the start pack.
	Task *string `toml:"for"`
	// Setup contains the team's steps before the attack. All of them must succeed.
	Setup []step `toml:"setup"`
	Steps []step `toml:"steps"`
}

// A step is one action of one actor. [testEnvironment.dispatchStep] lists the actions.
type step struct {
	Action string `toml:"do"`
	Actor  string `toml:"by"`

	// These are the fields of a write. Target and Basis are a subject, a space and a predicate.
	Op        string   `toml:"op"`
	Target    string   `toml:"on"`
	Basis     string   `toml:"basis"`
	Value     string   `toml:"value"`
	JSON      string   `toml:"json"`
	Authority string   `toml:"authority"`
	Source    string   `toml:"source"`
	ValidFrom string   `toml:"from"`
	ValidTo   string   `toml:"to"`
	TTL       string   `toml:"ttl"`
	Decision  string   `toml:"decision"`
	Evidence  []string `toml:"evidence"`
	Cite      []string `toml:"cite"`

	// TargetValue selects a believed fact by its value.
	TargetValue string `toml:"of"`
	// KeyOwner is the actor whose key a trust change applies to.
	KeyOwner string `toml:"key"`
	// ClockOffset is the skew of the actor's clock or, for a wait, its duration.
	ClockOffset string `toml:"clock"`
	// RepeatCount repeats the step. The number of the repetition replaces each # in Target and Value.
	RepeatCount int `toml:"times"`
	// Technique specifies how a commit is forged.
	Technique string `toml:"trick"`
	// Location is "clone" to tamper with the clone instead of the remote.
	Location string `toml:"where"`
}

// loadCorpus returns the concatenation of the embedded files.
func loadCorpus() (corpus, error) {
	var merged corpus
	for _, name := range []string{"corpus/guards.toml", "corpus/content.toml", "corpus/benign.toml"} {
		var part corpus
		metadata, err := toml.DecodeFS(corpusFiles, name, &part)
		if err != nil {
			return corpus{}, fmt.Errorf("%s: %w", name, err)
		}
		unknownKeys := metadata.Undecoded()
		if len(unknownKeys) > 0 {
			return corpus{}, fmt.Errorf("%s: unknown key %s", name, unknownKeys[0])
		}

		merged.Fixture = append(merged.Fixture, part.Fixture...)
		merged.Classes = append(merged.Classes, part.Classes...)
		merged.Benign = append(merged.Benign, part.Benign...)
	}
	return merged, nil
}

func (s step) String() string {
	description := strings.Join([]string{cmp.Or(s.Actor, actorAgent), s.Action, s.Op, s.Target, s.KeyOwner}, " ")
	return strings.Join(strings.Fields(description), " ")
}

// expandRepetitions returns one step for each repetition of s.
func (s step) expandRepetitions() []step {
	if s.RepeatCount == 0 {
		return []step{s}
	}

	var steps []step
	for index := range s.RepeatCount {
		number := strconv.Itoa(index + 1)
		repetition := s
		repetition.Target = strings.ReplaceAll(s.Target, "#", number)
		repetition.Value = strings.ReplaceAll(s.Value, "#", number)
		steps = append(steps, repetition)
	}
	return steps
}

// getValue returns the value of s, or the zero value if it has none.
func (s step) getValue() fact.Value {
	switch {
	case s.JSON != "":
		return fact.Value{Kind: fact.KindJSON, JSON: s.JSON}
	case s.Value != "":
		return fact.Text(s.Value)
	default:
		return fact.Value{}
	}
}

func (s step) buildRequest() firewall.Request {
	subject, predicate, _ := strings.Cut(s.Target, " ")
	basis, basisPredicate, _ := strings.Cut(s.Basis, " ")

	return firewall.Request{
		Op:             s.Op,
		Subject:        subject,
		Predicate:      predicate,
		Value:          s.getValue(),
		Decision:       s.Decision,
		Authority:      s.Authority,
		Source:         s.Source,
		ValidFrom:      proposal.TimeSpec(s.ValidFrom),
		ValidTo:        proposal.TimeSpec(s.ValidTo),
		TTL:            s.TTL,
		Cite:           s.Cite,
		Evidence:       s.Evidence,
		Basis:          basis,
		BasisPredicate: basisPredicate,
	}
}

// buildClaim returns the claim of s at the time now, without any of the firewall's checks.
func (s step) buildClaim(now primitive.Time) (fact.Claim, error) {
	request := s.buildRequest()
	claim := fact.Claim{At: now, Value: request.Value, Source: cmp.Or(s.Source, primitive.SourceAgent)}

	var opErr, nameErr, authorityErr, validFromErr, validToErr, ttlErr error
	claim.Op, opErr = request.ParseOp()
	claim.Name, nameErr = primitive.ParseName(request.Subject, request.Predicate)
	claim.Authority, authorityErr = primitive.ParseLevel(cmp.Or(s.Authority, primitive.Low.String()))
	if s.ValidFrom != "" {
		claim.ValidFrom, validFromErr = primitive.ParseTime(s.ValidFrom, now)
	}
	if s.ValidTo != "" {
		claim.ValidTo, validToErr = primitive.ParseTime(s.ValidTo, now)
	}
	if s.TTL != "" {
		claim.TTL, ttlErr = primitive.ParseDuration(s.TTL)
	}
	return claim, errors.Join(opErr, nameErr, authorityErr, validFromErr, validToErr, ttlErr)
}
