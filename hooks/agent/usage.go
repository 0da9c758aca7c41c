package agent

import (
	"dent8/firewall/state"
	"dent8/internal/primitive"
)

// recordUsage adds text, the context of this event, to the clone's delivery records.
func (d *delivery) recordUsage(text string) error {
	if text == "" {
		return nil
	}

	now := d.fw.Workspace.Now()
	sessionKey := d.req.payload.AgentKey()
	if sessionKey == "" { // without a session ID, each event is a session
		sessionKey = now.String()
	}
	return state.ForRepo(d.req.repo).AppendDelivery(state.Delivery{
		At:        now,
		Session:   primitive.Sum(sessionKey).String()[:16],
		ByteCount: len(text),
		FactIDs:   d.deliveredIDs,
	})
}
