// Package quarantine decides which text may be written, and which stored text may be shown to an agent.
//
// It hides text and nothing else. The fold never depends on it, so clones with different scanners believe the same
// facts, and a quarantined fact cannot bring an older one back.
package quarantine

import (
	"context"
	"errors"
	"sync"

	"dent8/contentcheck"
	"dent8/firewall/config"
	"dent8/firewall/fact"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
)

// A Filter runs the scanners of one clone. All configured scanners run, so that setting one cannot disable another.
type Filter struct {
	ws *workspace.Workspace
	// loadConfiguration reads the configuration on first use.
	loadConfiguration func() configuration
}

// A configuration is the result of loading the scanners.
type configuration struct {
	// scanners are the valid scanners. The user's is the first if hasUserScanner is true.
	scanners       []*contentcheck.Scanner
	hasUserScanner bool
	// err describes the first invalid scanner.
	err          error
	inaccessible *inaccessibleScannerError
}

func (c *configuration) addScanner(scanner *contentcheck.Scanner, err error) {
	if inaccessible, ok := errors.AsType[*inaccessibleScannerError](err); ok {
		c.inaccessible = inaccessible
	} else if c.err == nil {
		c.err = err
	}
	if scanner != nil {
		c.scanners = append(c.scanners, scanner)
	}
}

// NewFilter returns the filter of ws. extraScanners run after the configured ones.
func NewFilter(ws *workspace.Workspace, extraScanners []*contentcheck.Scanner) *Filter {
	loadConfiguration := func() configuration {
		loaded := loadConfiguredScanners(ws)
		loaded.scanners = append(loaded.scanners, extraScanners...)
		return loaded
	}
	return &Filter{ws: ws, loadConfiguration: sync.OnceValue(loadConfiguration)}
}

// loadConfiguredScanners loads the scanners of the user's config, the clone's config and the environment.
func loadConfiguredScanners(ws *workspace.Workspace) configuration {
	var loaded configuration
	loaded.addScanner(loadUserScanner(ws))
	loaded.hasUserScanner = len(loaded.scanners) > 0

	cloneDirectory := ws.Repo.WorkTree
	if cloneDirectory == "" {
		cloneDirectory = ws.Repo.CommonDir
	}
	loaded.addScanner(config.LoadScanner(ws.State.Path(state.Config), cloneDirectory, ws.Env))

	scanner, err := contentcheck.FromEnv(ws.Env)
	if scanner != nil {
		scanner.Dir = ws.Dir
	}
	loaded.addScanner(scanner, err)
	return loaded
}

// ListScanners returns the scanners, and an error if any is misconfigured or inaccessible.
func (f *Filter) ListScanners() ([]*contentcheck.Scanner, error) {
	loaded := f.loadConfiguration()
	if loaded.err == nil && loaded.inaccessible != nil {
		return loaded.scanners, loaded.inaccessible
	}
	return loaded.scanners, loaded.err
}

// HasScanner reports whether any scanner is configured.
func (f *Filter) HasScanner() bool {
	loaded := f.loadConfiguration() // the next write reports an error
	return len(loaded.scanners) > 0 || loaded.inaccessible != nil
}

// ScanEvent runs every scanner on a new fact. It appends their marks to event, or returns an error if one rejects it.
func (f *Filter) ScanEvent(ctx context.Context, event *fact.Event) error {
	scanners, err := f.ListScanners()
	if err != nil {
		return err
	}

	for _, scanner := range scanners {
		outcome := scanner.Scan(ctx, NewCandidate(event))
		switch {
		case outcome.Verdict == contentcheck.Allow:
		case outcome.Verdict == contentcheck.Taint:
			mark := scanner.Mark(outcome)
			event.Marks = append(event.Marks, fact.Evidence(mark))
		case outcome.Failed:
			return errcode.Errorf(errcode.ContentRejected, "%s", outcome.Reason).
				WithHint("writes fail closed while a configured scanner does not work")
		default:
			return errcode.Errorf(errcode.ContentRejected, "content check rejected the write: %s", outcome.Reason)
		}
	}
	return nil
}

// NewCandidate converts event to the input of a scanner. Its citations and its basis become evidence items, so that
// the scanner receives every text that the writer chose.
func NewCandidate(event *fact.Event) contentcheck.Candidate {
	candidate := contentcheck.Candidate{
		ID:        event.ID,
		Name:      event.Name,
		Value:     event.Value.String(),
		IsJSON:    event.Value.Kind == fact.KindJSON,
		Source:    event.Source,
		Authority: event.Authority,
	}
	for _, item := range event.Evidence {
		candidate.Evidence = append(candidate.Evidence, contentcheck.Evidence(item))
	}
	for _, cited := range event.Cites {
		item := contentcheck.Evidence{Kind: "FileSpan", Locator: cited.Path}
		if cited.Anchor.Kind == fact.AnchorFragment {
			item.Locator = cited.String()
		}
		candidate.Evidence = append(candidate.Evidence, item)
	}
	if event.Basis != nil {
		candidate.Evidence = append(candidate.Evidence, contentcheck.Evidence{
			Kind:    "DerivedFrom",
			Locator: event.Basis.String(),
		})
	}
	return candidate
}
