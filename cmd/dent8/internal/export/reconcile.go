package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dent8/contentcheck"
	"dent8/firewall"
	"dent8/firewall/belief"
	"dent8/firewall/instructions"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// Malformed is the state of an unreadable file, and of a line in a managed block that is not a receipt.
const Malformed query.ReceiptState = "malformed"

// maxBelievedValues limits [Reference.Believed], because a stream of notes may have thousands of values.
const maxBelievedValues = 3

// A Reference is a receipt or a stream URI in an instruction file, with its state in the log.
type Reference struct {
	Path  string             `json:"path"`
	Line  int                `json:"line,omitzero"`
	URI   string             `json:"uri,omitempty"`
	State query.ReceiptState `json:"state"`
	Why   string             `json:"why,omitempty"`
	// Believed lists the stream's current values if the reference is not current.
	Believed []*result.Value `json:"believed"`
}

// A ReconcileResult is the comparison of the instruction files with the log.
type ReconcileResult struct {
	result.Header
	OK         bool        `json:"ok"`
	Count      int         `json:"count"`
	Current    int         `json:"current"`
	References []Reference `json:"references"`
	Next       []string    `json:"next"`
}

// A reconciler accumulates a ReconcileResult.
type reconciler struct {
	firewall      *firewall.Firewall
	factsByStream map[primitive.Stream][]*result.Fact
	result        *ReconcileResult
}

// Reconcile compares each receipt, and each stream URI in prose, with the log. It writes nothing.
func Reconcile(ctx context.Context, fw *firewall.Firewall) (*ReconcileResult, error) {
	scan, err := Scan(ctx, fw)
	if err != nil {
		return nil, err
	}
	pack, err := fw.Context(ctx, firewall.ContextOptions{
		IncludeAllScopes:   true,
		IncludeDiagnostics: true,
		IncludeStale:       true,
		Budget:             new(0),
	})
	if err != nil {
		return nil, err
	}

	r := &ReconcileResult{Header: result.NewHeader("native reconcile")}
	c := &reconciler{firewall: fw, factsByStream: map[primitive.Stream][]*result.Fact{}, result: r}
	for _, f := range pack.Facts {
		stream := f.Name().Stream()
		c.factsByStream[stream] = append(c.factsByStream[stream], f)
	}
	for _, file := range scan.Files {
		if err := c.reconcileFile(ctx, file); err != nil {
			return nil, err
		}
	}

	slices.SortStableFunc(r.References, func(a, b Reference) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	r.OK = r.Current == r.Count
	if !r.OK {
		r.Status = errcode.StatusIntegrityIssues
	}
	r.Message = fmt.Sprintf("%d reference(s) in %d file(s): %d current, %d not",
		r.Count, scan.Count, r.Current, r.Count-r.Current)
	return r, nil
}

func (c *reconciler) reconcileFile(ctx context.Context, file File) error {
	if file.document == nil {
		c.addReference(Reference{Path: file.Path, State: Malformed, Why: file.Problem})
		return nil
	}

	if block := file.document.Block; block != nil {
		if err := c.reconcileBlock(ctx, file.Path, block); err != nil {
			return err
		}
	}
	for _, mention := range file.document.Mentions {
		state, reason := evaluateMention(mention, c.factsByStream[mention.Name.Stream()])
		c.addStreamReference(Reference{Path: file.Path, Line: mention.Line, State: state, Why: reason}, mention.Name)
	}
	return nil
}

func (c *reconciler) reconcileBlock(ctx context.Context, path string, block *instructions.Block) error {
	verdicts, err := c.firewall.Reader.VerifyReceipts(ctx, block.Receipts)
	if err != nil {
		return err
	}

	isCurrent := len(block.UnrecognizedLines) == 0
	hasUnknownFacts := false
	for index, receipt := range block.Receipts {
		verdict := verdicts[index]
		c.addStreamReference(Reference{Path: path, Line: receipt.Line, State: verdict.State, Why: verdict.Reason},
			receipt.Name)
		isCurrent = isCurrent && verdict.State == query.ReceiptCurrent
		hasUnknownFacts = hasUnknownFacts || verdict.State == query.ReceiptUnknown
	}
	for _, line := range block.UnrecognizedLines {
		c.addReference(Reference{Path: path, Line: line.Number, State: Malformed,
			Why: "in the managed block: " + line.Reason})
	}
	if isCurrent {
		return nil
	}

	argument := c.firewall.Workspace.FormatPathArgument(path)
	exportCommand := "`dent8 export --target " + argument + "`"
	nextStep := exportCommand + " regenerates the block"
	if hasUnknownFacts {
		nextStep = "`dent8 sync` may fetch the unknown facts, or `dent8 import " + argument +
			"` can propose them; then " +
			exportCommand
	}
	c.result.Next = append(c.result.Next, nextStep)
	return nil
}

// evaluateMention compares a mention with the facts of its stream.
func evaluateMention(mention instructions.Mention, facts []*result.Fact) (state query.ReceiptState, reason string) {
	if len(facts) == 0 {
		return query.ReceiptUnknown, "nothing is believed in this stream"
	}

	index := max(0, slices.IndexFunc(facts, func(f *result.Fact) bool { return f.Freshness == belief.Fresh }))
	if !mention.Value.IsZero() {
		index = slices.IndexFunc(facts, func(f *result.Fact) bool { return f.Value.Value == mention.Value })
	}
	if index < 0 {
		return query.ReceiptOutdated, "the value differs from the believed value"
	}

	f := facts[index]
	if f.Freshness != belief.Fresh || f.ContestedBy > 0 {
		return query.ReceiptOutdated, "the fact is marked " + strings.Join(f.Markers(), ", ")
	}
	return query.ReceiptCurrent, ""
}

func (c *reconciler) addStreamReference(reference Reference, name primitive.Name) {
	reference.URI = name.URI()
	facts := c.factsByStream[name.Stream()]
	if reference.State != query.ReceiptCurrent && len(facts) <= maxBelievedValues {
		for _, f := range facts {
			if f.Freshness == belief.Fresh {
				reference.Believed = append(reference.Believed, f.Value)
			}
		}
	}
	c.addReference(reference)
}

func (c *reconciler) addReference(reference Reference) {
	if kind := contentcheck.FindCredential(reference.URI, reference.Why); kind != "" {
		reference.URI = ""
		reference.Why = "the line contains " + kind
	}

	c.result.References = append(c.result.References, reference)
	c.result.Count++
	if reference.State == query.ReceiptCurrent {
		c.result.Current++
	}
}
