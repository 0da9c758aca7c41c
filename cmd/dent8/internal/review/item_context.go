package review

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// printItemContext prints the information that the person would otherwise have to look up before choosing an action.
func (s *interactiveSession) printItemContext(ctx context.Context, item *Item) {
	switch item.Actions[0].Name {
	case ActionAccept:
		s.printAcceptPrediction(ctx, item)
	case ActionConfirm:
		target := item.Facts[0]
		if target.Taint != "" {
			s.printCurrentBasis(ctx, target.Basis)
		}
		for _, updated := range target.UpdatedCitations {
			s.printCitedLines(updated)
		}
	}
}

// printAcceptPrediction prints the effects that accepting the proposal of item would have.
func (s *interactiveSession) printAcceptPrediction(ctx context.Context, item *Item) {
	if s.reviewer.identity == nil || item.isAmbiguousProposal() {
		return
	}

	request, _ := s.reviewer.buildAcceptRequest(ctx, item, item.Actions[0]) // only an edit can fail
	prediction, err := s.reviewer.predictWrite(ctx, request)
	if err != nil {
		s.printer.printField("accepting", terminal.Red.Apply("would be rejected: "+err.Error()))
		return
	}

	op, _ := request.ParseOp() // predictWrite has validated it
	s.printer.printField("accepting", "signs this ", op, " as you: ", prediction.Source, " at ", prediction.Authority)
	for _, details := range item.Facts {
		if slices.Contains(prediction.Closes, details.FactID) {
			s.printer.printField("", terminal.Red.Apply("and closes "+details.Value.Display))
		}
	}
	if op == fact.Retract {
		s.printer.printField("", terminal.Red.Apply("and no lower authority can reassert that"))
	}
	if prediction.Status == errcode.StatusContested {
		s.printer.printField("", terminal.Red.Apply("and leaves the stream contested"))
	}
}

// printCurrentBasis prints the believed value of the stream basis, unless that stream has many values.
func (s *interactiveSession) printCurrentBasis(ctx context.Context, basis *primitive.Name) {
	explained, err := s.reviewer.fw.Explain(ctx, firewall.Query{Subject: basis.URI()})
	if err != nil || !explained.Believed {
		s.printer.printField("basis now", "nothing is believed there")
		return
	}

	if explained.Policy.Values != primitive.Many {
		markers := terminal.Yellow.Apply(strings.Join(explained.Markers(), ", "))
		s.printer.printField("basis now", terminal.Bold.Apply(explained.Value.Display), " ", markers)
	}
}

// printCitedLines prints the first lines of the content that a confirmation would cite. It ignores errors, because the
// item already describes the change.
func (s *interactiveSession) printCitedLines(cited fact.Citation) {
	const (
		maxLines     = 8
		maxLineChars = 120
	)

	root, err := os.OpenRoot(s.reviewer.fw.Workspace.Repo.WorkTree)
	if err != nil {
		return
	}
	defer root.Close()
	content, _ := root.ReadFile(cited.Path) // its size was checked when the citation was updated

	s.printer.printField("now", cited)
	firstLineNumber := max(cited.From, 1)
	lineNumber := 0
	for line := range strings.Lines(string(content)) {
		lineNumber++
		if lineNumber < firstLineNumber {
			continue
		}
		if cited.To != 0 && lineNumber > cited.To {
			return
		}
		if lineNumber == firstLineNumber+maxLines {
			s.printer.printField("", terminal.Dim.Apply("   …"))
			return
		}

		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		line, _ = safetext.Truncate(line, maxLineChars)
		s.printer.printField("", terminal.Dim.Apply(fmt.Sprintf("%4d ", lineNumber)), line)
	}
}
