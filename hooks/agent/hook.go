// Package agent connects dent8 to coding agents: it serves their hooks, and writes the settings that call those hooks
// and the MCP server.
//
// A hook responds in the format of the host that actually called it, ends by a deadline, and cannot fail: an error
// becomes a warning, and a denial is a JSON response. It cannot detect whether the host used the response.
//
// Each subcommand of `dent8 hook` is in one event_*.go file. Package agenthost describes the hosts, and package
// session stores what each agent session has received.
package agent

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"dent8/firewall"
	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/internal/agenthost"
	"dent8/internal/environ"
)

const (
	// hookTimeout limits a whole call. It is shorter than the 10-second timeouts in the installed settings.
	hookTimeout = 8 * time.Second
	// cancellationGracePeriod lets canceled work terminate the scanner or git process that it started.
	cancellationGracePeriod = 100 * time.Millisecond
)

// A Hook is one call from a host.
type Hook struct {
	// Subcommand is the subcommand of `dent8 hook`, such as [agenthost.Start].
	Subcommand string
	// Agent is the name of the host whose settings made the call, or "" if that is unknown.
	Agent string
	// Dir, if set, overrides the directories in the payload.
	Dir string
	// As is the name of the identity that signs.
	As  string
	Env environ.Env
	// Executable is the path of dent8, which fetches in the background. If it is "", nothing does.
	Executable string
	// Stdin supplies the payload. It is nil if there is none.
	Stdin io.Reader
	// Warn receives each warning, possibly from another goroutine. message is not escaped.
	Warn func(message string)
}

// A request is a call whose payload has been read and whose repository has been located.
type request struct {
	payload agenthost.Payload
	repo    *gitstore.Repo
	// directory is the absolute path of a directory in repo.
	directory string
	// configuredHost is the canonical form of [Hook.Agent], or "" if that names no host.
	configuredHost string
	// caller is the host that sent payload.
	caller *agenthost.Host
}

// getToolDirectory returns the directory against which the paths of a tool call are resolved. It may be outside repo.
func (r request) getToolDirectory() string {
	if workingDirectory := r.payload.GetString("cwd"); filepath.IsAbs(workingDirectory) {
		return workingDirectory
	}
	return r.directory
}

// Run returns the response to print for the host, which is "" outside a dent8 repository. It may leak a goroutine, so
// the process should exit afterwards.
func (h Hook) Run(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()

	responses := make(chan string, 1)
	stdinTimedOut := make(chan struct{}, 1)
	go h.sendResponse(ctx, responses, func() (agenthost.Payload, error) {
		if h.Stdin == nil {
			return nil, nil
		}
		return readPayload(&idleTimeoutReader{reader: h.Stdin, timedOut: stdinTimedOut})
	})

	for {
		select {
		case response := <-responses:
			return response
		case <-stdinTimedOut:
			go h.sendResponse(ctx, responses, func() (agenthost.Payload, error) { return nil, errStdinTimeout })
		case <-ctx.Done():
			select {
			case response := <-responses:
				return response
			case <-time.After(cancellationGracePeriod):
				h.Warn("the " + h.Subcommand + " hook timed out")
				return ""
			}
		}
	}
}

// sendResponse handles the payload that loadPayload returns, and sends one response. A panic becomes a warning and an
// empty response.
func (h Hook) sendResponse(
	ctx context.Context, responses chan<- string, loadPayload func() (agenthost.Payload, error),
) {
	var response string
	defer func() {
		if cause := recover(); cause != nil {
			h.Warn(fmt.Sprintf("the %s hook crashed: %v", h.Subcommand, cause))
		}
		responses <- response
	}()

	payload, err := loadPayload()
	response = h.dispatchPayload(ctx, payload, err)
}

// dispatchPayload returns the response of the handler for h.Verb. payloadErr is the reason why payload is nil, if any.
func (h Hook) dispatchPayload(ctx context.Context, payload agenthost.Payload, payloadErr error) string {
	repo, directory := h.locateRepository(payload)
	if repo == nil {
		return ""
	}
	if payloadErr != nil {
		h.Warn("the hook's payload was ignored: " + payloadErr.Error())
	}

	configured, err := agenthost.Lookup(h.Agent)
	if err != nil && h.Agent != "" {
		h.Warn(formatError(err))
	}
	req := request{payload: payload, repo: repo, directory: directory, caller: agenthost.Detect(payload, configured)}
	if configured != nil {
		req.configuredHost = configured.Name
	}

	var text string
	switch h.Subcommand {
	case agenthost.Guard:
		return h.handleGuard(req)
	case agenthost.Flush:
		h.warnOnError(h.handleFlush(ctx, req))
	case agenthost.Prompt:
		text, err = h.deliverContext(ctx, req, (*delivery).buildPromptContext)
		h.warnOnError(err)
	case agenthost.Tool:
		text, err = h.deliverContext(ctx, req, (*delivery).buildToolContext)
		h.warnOnError(err)
	default:
		text = h.handleStart(ctx, req)
	}

	if text == "" {
		return ""
	}
	return req.caller.Protocol.FormatContext(h.Subcommand, payload, text)
}

func (h Hook) openFirewall(directory string) (*firewall.Firewall, error) {
	return firewall.Open(firewall.Options{
		Dir:    directory,
		Env:    h.Env,
		Caller: firewall.Agent,
		As:     h.As,
		Warn:   h.Warn,
	})
}

func (h Hook) warnOnError(err error) {
	if err != nil {
		h.Warn("the " + h.Subcommand + " hook: " + formatError(err))
	}
}

// formatError returns the message and the hint of err, with credentials redacted.
func formatError(err error) string {
	failure := result.NewFailure("hook", err)
	if failure.Hint == "" {
		return failure.Message
	}
	return failure.Message + " (" + failure.Hint + ")"
}
