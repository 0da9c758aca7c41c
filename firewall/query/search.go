package query

import (
	"cmp"
	"context"
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/firewall/search"
	"dent8/internal/agenthost"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

const (
	// DefaultSearchLimit is the default number of results for each authority.
	DefaultSearchLimit = 10
	maxSearchLimit     = 1000
)

// NoMatchMessage is the result of a search or a filter that selects nothing.
const NoMatchMessage = "no facts match"

// SearchOptions specify a search. It needs a query, a path, or both.
type SearchOptions struct {
	Filter
	Query string `json:"query,omitempty"`
	// Limit is the maximum number of results for each authority. Zero means [DefaultSearchLimit].
	Limit int `json:"limit,omitzero"`
	// Markdown requests the results as text too.
	Markdown bool `json:"-"`
	// Host is the caller's host. The rules that it loads at the start of a session are omitted. If Host is nil, the
	// environment determines it.
	Host *agenthost.Host `json:"-"`
	// MaxChars, unless it is 0, limits the text. The results that exceed it are only counted there.
	MaxChars int `json:"-"`
}

// A SearchResult lists facts by authority, and best first within each.
type SearchResult struct {
	result.Header
	Count int            `json:"count"`
	Facts []*result.Fact `json:"facts"`
	// Rules come from instruction files. Count does not include them.
	Rules []*result.Rule `json:"rules"`
	// Omitted counts the agents' facts that would be results, but are drifted or not on this branch.
	Omitted  pack.Omitted `json:"omitted"`
	Markdown string       `json:"-"`
}

func (o SearchOptions) validate() error {
	switch {
	case strings.TrimSpace(o.Query) == "" && len(o.Path) == 0:
		return errcode.Errorf(errcode.InvalidArgument, "search needs a query or a path").
			WithHint("`dent8 facts list` lists all facts")
	case o.Limit < 0 || o.Limit > maxSearchLimit:
		return errcode.Errorf(errcode.InvalidArgument, "limit %d is not between 1 and %d", o.Limit, maxSearchLimit)
	}
	return nil
}

// Search ranks the believed facts that are valid now, and the rules of the instruction files at HEAD. Quarantined
// text is omitted for every caller.
func (r *Reader) Search(ctx context.Context, options SearchOptions) (*SearchResult, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}

	return r.views.Read(ctx, view.Options{HideQuarantined: true}, func(v *view.View) (*SearchResult, error) {
		ranker, err := r.newRanker(v, options.Query, options.Filter)
		if err != nil {
			return nil, err
		}

		found := &SearchResult{Header: result.NewHeader("search")}
		markdown := pack.NewSearchPack(options.MaxChars)
		var omitted pack.Omitted
		rankOptions := search.Options{Limit: cmp.Or(options.Limit, DefaultSearchLimit)}
		for _, level := range options.listLevels() {
			hits, err := ranker.rankLevel(level, search.Rank, rankOptions)
			if err != nil {
				return nil, err
			}

			if level == primitive.Low {
				found.Rules = r.rankRules(ctx, ranker, ruleQuery{
					rank:            search.Rank,
					options:         rankOptions,
					host:            options.Host,
					skippedLoadTime: agenthost.LoadedAtStart,
				})
				hits = removeRestatedRules(hits, found.Rules, nil)
				for _, rule := range found.Rules {
					if options.Markdown && !addRuleLine(markdown, rule, fact.MaxValueBytes) {
						omitted.Budget++
					}
				}
			}

			for _, h := range hits {
				found.Facts = append(found.Facts, h.described)
				line := newPackLine(h.value, h.described)
				line.MaxChars = fact.MaxValueBytes // a search is the way to read a value that a pack has truncated
				if options.Markdown && !markdown.Add(line) {
					omitted.Budget++
				}
			}
		}

		found.Count = len(found.Facts)
		found.Omitted = ranker.omitted
		omitted.Drifted = ranker.omitted.Drifted
		omitted.NotOnBranch = ranker.omitted.NotOnBranch
		if found.Count == 0 && len(found.Rules) == 0 {
			found.Message = NoMatchMessage
			found.Markdown = NoMatchMessage + "\n" + omitted.FormatTrailer()
		} else if options.Markdown {
			found.Markdown = markdown.Render(omitted)
		}
		return found, nil
	})
}
