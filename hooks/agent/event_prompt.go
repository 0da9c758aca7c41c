package agent

import (
	"context"
	"strings"

	"dent8/firewall"
	"dent8/firewall/search"
)

// buildPromptContext returns the feedback, and the new facts for the user's prompt and the files touched so far.
func (d *delivery) buildPromptContext(ctx context.Context) (string, error) {
	return d.buildTurnContext(ctx, nil, func() (string, error) {
		d.session.QueriedFiles = nil
		prompt := d.getUserPrompt()
		if prompt == "" {
			return "", nil
		}

		options := firewall.ContextOptions{For: &prompt, RecordedScores: search.Scores{}}
		options.Path = d.listAbsolutePaths(d.session.TouchedPaths)
		markdown, err := d.buildTaskPack(ctx, options)

		// A prompt such as "go on" continues the previous task. The test does not use the matches, because a rule or an
		// agent's note could then change the order of higher facts.
		if !search.NewQuery(prompt, nil).IsConversational() {
			d.session.PromptScores = options.RecordedScores
		}
		return markdown, err
	})
}

// getUserPrompt returns the prompt without the start context, which Copilot prepends to that of a subagent.
func (d *delivery) getUserPrompt() string {
	prompt := d.req.payload.Prompt()
	if strings.HasPrefix(prompt, startHeading) && len(prompt) >= d.session.StartContextBytes {
		return strings.TrimSpace(prompt[d.session.StartContextBytes:])
	}
	return prompt
}
