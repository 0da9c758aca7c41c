package primitive

// Cardinality specifies how many values a stream can have at once.
type Cardinality string

// The cardinalities, strictest first.
const (
	Unique Cardinality = "unique" // a second value at the same authority is rejected
	Single Cardinality = "single" // a second value at the same authority makes both contested
	Many   Cardinality = "many"   // each value is evaluated independently
)

// A Policy contains the rules for one predicate.
type Policy struct {
	// Floor is the minimum authority at which a fact is believed.
	Floor  Level       `json:"floor"`
	Values Cardinality `json:"values"`
	// TTL is copied into each new fact that specifies no expiry.
	TTL Duration `json:"ttl,omitzero"`
}

// Validate checks each field.
func (p Policy) Validate() error {
	switch {
	case p.Floor == 0:
		return invalidArgumentf("the policy has no floor")
	case p.Values != Unique && p.Values != Single && p.Values != Many:
		return invalidArgumentf("unknown value count %q: use unique, single or many", p.Values)
	case p.TTL < 0 || p.TTL > MaxTime:
		return invalidArgumentf("the policy's TTL of %d ms is out of range", int64(p.TTL))
	}
	return nil
}

// MergeStrictest combines two concurrent policies field by field.
func (p Policy) MergeStrictest(other Policy) Policy {
	p.Floor = max(p.Floor, other.Floor)
	if other.Values == Unique || p.Values == Many {
		p.Values = other.Values
	}
	if p.TTL == 0 || (other.TTL != 0 && other.TTL < p.TTL) {
		p.TTL = other.TTL
	}
	return p
}
