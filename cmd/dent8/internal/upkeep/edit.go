package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/firewall/state"
	"dent8/firewall/write"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

const (
	// editDirectory, in the clone's state, contains the files of running and failed edits.
	editDirectory = "edits"
	// originalSuffix is that of the unedited copy beside each file.
	originalSuffix = ".orig"
)

// EditOptions configure [Edit].
type EditOptions struct {
	Filter query.Filter
	// ResumeName, if set, is the name of a failed edit to continue instead.
	ResumeName string
	// RunEditor returns once the user has edited the file at path.
	RunEditor func(path string) error
}

// An EditResult lists the writes of an edit.
type EditResult struct {
	result.Header
	Writes []*write.Result `json:"writes"`
}

// Edit lets the user edit facts as text, and commits all the changes or none. After an error the text is kept, and the
// hint names the command that resumes it.
func Edit(ctx context.Context, fw *firewall.Firewall, options EditOptions) (*EditResult, error) {
	path, err := prepareEditFile(ctx, fw, options)
	if err != nil {
		return nil, err
	}

	var writes []*write.Result
	err = options.RunEditor(path)
	if err == nil {
		writes, err = applyEditFile(ctx, fw, path)
	}
	if err != nil {
		coded := errcode.From(err)
		name := safetext.QuoteShell(filepath.Base(path))
		return nil, errcode.Errorf(coded.Code, "nothing was written: %s", coded.Message).
			WithHint("the text is kept: continue with `dent8 edit --resume %s`", name)
	}

	edited := &EditResult{Header: result.NewHeader("edit"), Writes: writes}
	edited.Message = fmt.Sprintf("%d change(s)", len(writes))
	if len(writes) > 0 {
		edited.Status = errcode.StatusAccepted
	}
	if err := errors.Join(os.Remove(path), os.Remove(path+originalSuffix)); err != nil {
		fw.Workspace.Warnf("remove the edited file: %v", err)
	}
	return edited, nil
}

// prepareEditFile returns the path of the file to edit, which it creates unless an edit is resumed.
func prepareEditFile(ctx context.Context, fw *firewall.Firewall, options EditOptions) (string, error) {
	stateDirectory := state.ForRepo(fw.Workspace.Repo)
	if options.ResumeName != "" {
		path := stateDirectory.Path(editDirectory + "/" + filepath.Base(options.ResumeName))
		if _, err := os.Stat(path + originalSuffix); err != nil {
			return "", errcode.Errorf(errcode.NotFound, "--resume: no failed edit has the name %q", options.ResumeName)
		}
		return path, nil
	}

	facts, err := fw.Reader.ListOpenFacts(ctx, options.Filter)
	if err != nil {
		return "", err
	}
	if len(facts) == 0 && options.Filter.IsRestrictive() {
		return "", errcode.Errorf(errcode.NotFound, "no open fact matches the filters")
	}

	content := []byte(formatEditFile(facts))
	if err := stateDirectory.CreateParents(editDirectory + "/file"); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(stateDirectory.Path(editDirectory), "facts-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close(), os.WriteFile(file.Name()+originalSuffix, content, 0o600))
}

func readEditFile(path string) (lines []editLine, isEmpty bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = file.Close() }()

	content, err := io.ReadAll(fsutil.NewTextReader(file))
	if err != nil {
		return nil, false, err
	}
	return parseEditFile(string(content))
}

// applyEditFile commits the differences between the file at path and its unedited copy.
func applyEditFile(ctx context.Context, fw *firewall.Firewall, path string) ([]*write.Result, error) {
	originalLines, _, err := readEditFile(path + originalSuffix)
	if err != nil {
		return nil, err
	}
	editedLines, isEmpty, err := readEditFile(path)
	if err != nil || isEmpty {
		return nil, err
	}
	currentFacts, err := fw.Reader.ListOpenFacts(ctx, query.Filter{IncludeDiagnostics: true})
	if err != nil {
		return nil, err
	}

	changes, err := buildChanges(originalLines, editedLines, currentFacts)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	return commitChanges(ctx, fw, changes)
}

// A change is the write for one added, changed or deleted line.
type change struct {
	request firewall.Request
	// location identifies the line in an error.
	location string
}

// buildChanges returns the retractions, and then the other writes in the order of editedLines.
func buildChanges(originalLines, editedLines []editLine, currentFacts []query.OpenFact) ([]change, error) {
	unmatchedLines := map[string]editLine{}
	for _, line := range originalLines {
		unmatchedLines[line.id] = line
	}
	currentByID := map[string]query.OpenFact{}
	for _, f := range currentFacts {
		currentByID[formatEditID(f)] = f
	}

	var changes []change
	for _, line := range editedLines {
		location := fmt.Sprintf("line %d", line.number)
		if line.id == newFactMarker {
			request := firewall.Request{Op: string(fact.Assert), Subject: line.uri, Value: fact.Text(line.text)}
			changes = append(changes, change{request: request, location: location})
			continue
		}

		original, isListed := unmatchedLines[line.id]
		delete(unmatchedLines, line.id)
		switch {
		case !isListed:
			return nil, newLineError(line.number, "the ID %s is repeated, or was not in the file", line.id)
		case line.uri != original.uri:
			return nil, newLineError(line.number, "fact %s must remain below its stream's URI", line.id)
		case line.text == original.text:
			continue
		}

		request, err := buildSupersession(line, currentByID)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{request: request, location: location})
	}

	var retractions []change
	for _, line := range originalLines {
		_, isDeleted := unmatchedLines[line.id]
		if current, isOpen := currentByID[line.id]; isDeleted && isOpen {
			request := firewall.Request{Op: string(fact.Retract), Subject: line.uri, Fact: current.FactID.String()}
			retractions = append(retractions, change{request: request, location: "deleted fact " + line.id})
		}
	}
	return append(retractions, changes...), nil
}

// buildSupersession replaces the fact of line. It keeps the citations, scope, heading and expiry that the file showed.
func buildSupersession(line editLine, currentByID map[string]query.OpenFact) (firewall.Request, error) {
	current, isOpen := currentByID[line.id]
	if !isOpen {
		return firewall.Request{}, errcode.Errorf(errcode.NotFound,
			"line %d: fact %s has changed since the edit began; replace its ID by %q to add the value",
			line.number, line.id, newFactMarker)
	}

	request := firewall.Request{
		Op:        string(fact.Supersede),
		Subject:   line.uri,
		Fact:      current.FactID.String(),
		Value:     fact.Text(line.text),
		Cite:      current.ReassertRequest.Cite,
		AppliesTo: current.AppliesTo,
		Heading:   current.Heading,
		Always:    current.Always && current.Authority > primitive.Low,
	}
	if current.Believed {
		request.ValidTo = current.ReassertRequest.ValidTo
	}
	if current.Value.Kind != fact.KindJSON {
		return request, nil
	}

	var err error
	request.Value, err = fact.ParseValue([]byte(line.text))
	if err != nil {
		return firewall.Request{}, newLineError(line.number, "%v", err)
	}
	return request, nil
}

// commitChanges commits all of changes, or returns the first rejection with its location.
func commitChanges(ctx context.Context, fw *firewall.Firewall, changes []change) ([]*write.Result, error) {
	batch := firewall.Batch{Atomic: true, SkipInbox: true}
	for _, c := range changes {
		batch.Requests = append(batch.Requests, c.request)
	}
	writes, commitErr := fw.WriteAll(ctx, batch)
	if commitErr == nil {
		return writes, nil
	}

	// The error of an atomic batch does not identify the request.
	decisions, _ := fw.WriteAll(ctx, firewall.Batch{Requests: batch.Requests, DryRun: true})
	for i, decision := range decisions {
		if !decision.Accepted {
			return nil, errcode.Errorf(decision.Code, "%s: %s", changes[i].location, decision.Message)
		}
	}
	return nil, commitErr
}
