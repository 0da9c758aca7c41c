package mcpserver

import (
	"context"

	"dent8/internal/agenthost"
)

type clientHostKey struct{}

// withClientHost returns a context that contains the host whose MCP client has clientName, if that name is known.
func withClientHost(ctx context.Context, clientName string) context.Context {
	if clientName == "" {
		return ctx
	}
	return context.WithValue(ctx, clientHostKey{}, agenthost.FindByClientName(clientName))
}

// getClientHost returns the host that withClientHost stored, or nil.
func getClientHost(ctx context.Context) *agenthost.Host {
	host, _ := ctx.Value(clientHostKey{}).(*agenthost.Host)
	return host
}
