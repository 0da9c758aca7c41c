package agenthost

import "slices"

// anyEvent as [Signature.Event] matches every non-empty event name.
const anyEvent = "*"

// A Signature is a pattern that identifies a host's payloads. All of its non-zero conditions must be true.
type Signature struct {
	// Priority orders the signatures of all hosts. The highest that matches selects the host.
	Priority int
	// AnyField lists fields of which at least one must be present and not null.
	AnyField []string
	// Event is the required value of hook_event_name, or anyEvent.
	Event string
	// OnlyWithoutAgentFlag restricts the signature to hooks that were called without --agent.
	OnlyWithoutAgentFlag bool
	// Protocol, if not nil, replaces the host's protocol for the matching payloads.
	Protocol *Protocol
}

// Detect returns the host that sent payload. configured is the host whose settings ran the hook, or nil if that is
// unknown; the two differ when a host reads another host's settings. If no signature matches, Detect returns
// configured, or else the first supported host, whose responses most hosts accept.
func Detect(payload Payload, configured *Host) *Host {
	if configured != nil && configured.HasExclusiveSettings {
		return configured
	}

	detected := configured
	if detected == nil {
		detected = supportedHosts[0]
	}

	var bestMatch Signature
	for _, host := range supportedHosts {
		for _, signature := range host.Signatures {
			if signature.Priority > bestMatch.Priority && signature.matchesPayload(payload, configured != nil) {
				bestMatch = signature
				detected = host
			}
		}
	}

	if bestMatch.Protocol == nil {
		return detected
	}
	variant := *detected
	variant.Protocol = *bestMatch.Protocol
	return &variant
}

func (s Signature) matchesPayload(payload Payload, hasAgentFlag bool) bool {
	if s.OnlyWithoutAgentFlag && hasAgentFlag {
		return false
	}

	event := payload.GetString("hook_event_name")
	matchesEvent := s.Event == "" || s.Event == event || s.Event == anyEvent && event != ""
	hasField := slices.ContainsFunc(s.AnyField, func(field string) bool { return payload[field] != nil })
	return matchesEvent && (hasField || len(s.AnyField) == 0)
}
