package belief

import (
	"strings"

	"dent8/firewall/fact"
)

// A Lifecycle is the state of a fact.
type Lifecycle string

// The lifecycles.
const (
	Active     Lifecycle = "Active"
	Contested  Lifecycle = "Contested"
	Superseded Lifecycle = "Superseded"
	Expired    Lifecycle = "Expired"
	Retracted  Lifecycle = "Retracted"
)

// Lifecycle returns the state in which the closure leaves a fact.
func (c Closure) Lifecycle() Lifecycle { return GetClosedLifecycle(c.Op) }

// GetClosedLifecycle returns the state of a fact that an event with the operation op has closed.
func GetClosedLifecycle(op fact.Op) Lifecycle {
	switch {
	case op.CreatesFact():
		return Superseded
	case op == fact.Expire:
		return Expired
	}
	return Retracted
}

// Verb returns the lifecycle in lower case, for use in a sentence.
func (l Lifecycle) Verb() string { return strings.ToLower(string(l)) }
