package importer

import (
	"context"
	"fmt"
	"slices"

	"dent8/cmd/dent8/internal/export"
	"dent8/contentcheck"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/instructions"
	"dent8/firewall/instructions/rules"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A DraftResult contains the rules of a file as proposals, and the lines that yielded none.
type DraftResult struct {
	result.Header
	File      string     `json:"file"`
	Count     int        `json:"count"`
	Proposals []Proposal `json:"proposals"`
	Skipped   []Skip     `json:"skipped"`
}

// A Proposal is one line of a draft, in the format that capture reads.
type Proposal struct {
	Op        fact.Op  `json:"op"`
	Subject   string   `json:"subject"`
	Predicate string   `json:"predicate"`
	Value     string   `json:"value"`
	Heading   string   `json:"heading,omitempty"`
	AppliesTo []string `json:"applies_to,omitempty"`
	Cite      []string `json:"cite,omitempty"`
}

// A Skip is a range of lines that yielded no proposal.
type Skip struct {
	// File is set if the lines are in an imported file.
	File   string `json:"file,omitempty"`
	From   int    `json:"from"`
	To     int    `json:"to"`
	Reason string `json:"reason"`
}

// Draft converts the rules of a file, and of the files that it imports, to proposals that capture accepts. It writes
// nothing, and does not require a log.
func Draft(ctx context.Context, fw *firewall.Firewall, name string) (*DraftResult, error) {
	files, err := loadDraftFiles(fw, name)
	if err != nil {
		return nil, err
	}
	citations, err := newCitationFinder(ctx, fw, files)
	if err != nil {
		return nil, err
	}
	defer citations.Close()

	d := &drafter{
		subject:   fw.Workspace.Subject(),
		now:       fw.Workspace.Now(),
		citations: citations,
		isDrafted: map[string]bool{},
		result:    &DraftResult{Header: result.NewHeader("import"), File: name},
	}
	for _, file := range files {
		d.addFile(ctx, file)
	}

	r := d.result
	r.Count = len(r.Proposals)
	r.Message = fmt.Sprintf("drafted %d proposal(s) from %s; nothing was written", r.Count, name)
	return r, nil
}

// loadDraftFiles returns the file name, followed by the files that it imports. The imports of a file outside the work
// tree are not followed.
func loadDraftFiles(fw *firewall.Firewall, name string) ([]*rules.File, error) {
	content, err := readFile(fw, name)
	if err != nil {
		return nil, err
	}
	if isEventLog(name, content) {
		return nil, errcode.Errorf(errcode.InvalidArgument, "--draft reads prose, and %s contains JSON lines", name).
			WithHint("to see what an import would do, use --dry-run")
	}

	if relativePath, err := export.ResolveWorkTreePath(fw, name); err == nil {
		files := rules.Load(rules.WorkTreeSource{Root: fw.Workspace.Repo.WorkTree}, []string{relativePath})
		slices.SortStableFunc(files, func(a, b *rules.File) int { return len(b.Names) - len(a.Names) })
		if files[0].Err == nil {
			return files, nil
		}
	}

	document, err := rules.Split(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for index := range document.Rules {
		document.Rules[index].AppliesTo = rules.GetScope("", document.FrontMatter)
	}
	return []*rules.File{{Names: []string{name}, Document: document}}, nil
}

// A drafter accumulates a DraftResult.
type drafter struct {
	subject   string
	now       primitive.Time
	citations *citationFinder
	// isDrafted contains the text, heading and scope of each proposal.
	isDrafted map[string]bool
	result    *DraftResult
}

func (d *drafter) addFile(ctx context.Context, file *rules.File) {
	importedPath := ""
	if len(file.Names) == 0 {
		importedPath = file.Path
	}
	if file.Err != nil {
		d.result.Skipped = append(d.result.Skipped, Skip{File: importedPath, From: 1, To: 1, Reason: file.Err.Error()})
		return
	}

	var skips []Skip
	for _, skip := range file.Document.Skipped {
		skips = append(skips, Skip{File: importedPath, From: skip.First, To: skip.Last, Reason: string(skip.Reason)})
	}
	for _, rule := range file.Document.Rules {
		if reason := d.addRule(ctx, file.Path, rule); reason != "" {
			skips = append(skips, Skip{File: importedPath, From: rule.Line, To: rule.LastLine, Reason: reason})
		}
	}
	slices.SortFunc(skips, func(a, b Skip) int { return a.From - b.From })
	d.result.Skipped = append(d.result.Skipped, skips...)
}

// addRule adds a proposal for rule, or returns the reason why it cannot.
func (d *drafter) addRule(ctx context.Context, filePath string, rule rules.Rule) string {
	request := firewall.Request{
		Subject:   d.subject,
		Predicate: instructions.RulePredicate,
		Value:     fact.Text(rule.Text),
		Heading:   rule.Heading,
		AppliesTo: rule.AppliesTo,
	}
	if kind := contentcheck.FindCredential(request.Texts()...); kind != "" {
		return "the text contains " + kind
	}

	parsed, err := request.Parse(d.now)
	if err != nil {
		return err.Error()
	}
	if err := parsed.Event.ValidateContent(); err != nil {
		return err.Error()
	}

	key := request.Encode()
	if d.isDrafted[key] {
		return "a repeated rule"
	}
	d.isDrafted[key] = true

	// Citations share the evidence limit with the scope, the heading and one item that a later write may add.
	cites := d.citations.findCitations(ctx, filePath, rule.Text)
	maxCitations := max(0, fact.MaxEvidence-len(rule.AppliesTo)-2)
	d.result.Proposals = append(d.result.Proposals, Proposal{
		Op:        fact.Assert,
		Subject:   request.Subject,
		Predicate: request.Predicate,
		Value:     request.Value.Text,
		Heading:   rule.Heading,
		AppliesTo: rule.AppliesTo,
		Cite:      cites[:min(len(cites), maxCitations)],
	})
	return ""
}
