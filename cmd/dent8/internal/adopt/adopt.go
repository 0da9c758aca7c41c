// Package adopt moves the rules of instruction files into the log.
//
// A rule is removed from its file only after the log contains it as a believed fact of at least medium authority.
// Every other line keeps its bytes, and no file is deleted, so imports and links stay valid. Only the work tree
// changes: the user reviews and commits the result.
package adopt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"dent8/cmd/dent8/internal/export"
	"dent8/firewall"
	"dent8/firewall/audit/lint"
	"dent8/firewall/instructions"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// A Plan is an adoption that has been evaluated by the firewall, but not applied.
type Plan struct {
	firewall *firewall.Firewall
	root     string
	signer   *signing.StatusResult

	files        []*sourceFile
	skippedFiles []SkippedFile
	edits        []fileEdit
	blockPaths   []string
	findings     []lint.Finding
}

// NewPlan evaluates the adoption of the named files, or of the repository's shared instruction files if there are
// none. It writes nothing.
func NewPlan(ctx context.Context, fw *firewall.Firewall, arguments []string) (*Plan, error) {
	p := &Plan{firewall: fw, root: fw.Workspace.Repo.WorkTree}
	if p.root == "" {
		return nil, errcode.Errorf(errcode.InvalidArgument, "cannot adopt: a bare repository has no work tree").
			WithHint("run this in a checkout")
	}

	var err error
	p.signer, err = fw.Keys.ResolveSigner(ctx, "", workspace.OriginCaller)
	if err != nil {
		return nil, err
	}
	if err := p.loadFiles(ctx, arguments); err != nil {
		return nil, err
	}
	if err := p.evaluateRules(ctx); err != nil {
		return nil, err
	}
	if err := p.lintFiles(ctx); err != nil {
		return nil, err
	}

	entries, err := export.ListUnscopedEntries(ctx, fw)
	if err != nil {
		return nil, err
	}
	return p, p.computeEdits(append(entries, p.predictEntries()...))
}

// lintFiles sets p.findings, so that the user does not sign a stale rule unknowingly.
func (p *Plan) lintFiles(ctx context.Context) error {
	var paths []string
	for _, file := range p.files {
		if len(file.rules) > 0 {
			paths = append(paths, file.path)
		}
	}
	if len(paths) == 0 {
		return nil
	}

	linted, err := lint.Run(ctx, p.firewall.Workspace.Repo, lint.Options{Files: paths})
	if err != nil {
		return err
	}
	p.findings = linted.Findings
	return nil
}

// IsEmpty reports whether applying the plan would change nothing.
func (p *Plan) IsEmpty() bool {
	return len(p.edits) == 0
}

// CheckSigner returns an error if the selected key writes at low authority. Any agent could replace such rules.
func (p *Plan) CheckSigner() error {
	if p.signer.Authority >= export.DefaultFloor {
		return nil
	}
	return errcode.Errorf(errcode.AuthorityCeiling,
		"cannot adopt as %s: its key writes at %s, and rules need at least %s",
		p.signer.Source, p.signer.Authority, export.DefaultFloor)
}

// Apply signs the rules, and then rewrites the files. If it fails after signing, each rule is still in its file or in
// the log, and a new plan completes the adoption.
func (p *Plan) Apply(ctx context.Context) error {
	if err := p.CheckSigner(); err != nil {
		return err
	}
	if err := p.checkFilesUnchanged(); err != nil {
		return err
	}
	if err := p.writeRules(ctx); err != nil {
		return err
	}

	// Signing can wait for a passphrase, during which a file may be saved again.
	if err := p.checkFilesUnchanged(); err != nil {
		return err
	}
	entries, err := export.ListUnscopedEntries(ctx, p.firewall)
	if err != nil {
		return err
	}
	if err := p.computeEdits(entries); err != nil {
		return err
	}
	return p.writeEdits()
}

func (p *Plan) checkFilesUnchanged() error {
	for _, file := range p.files {
		content, err := instructions.Read(p.root, file.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !bytes.Equal(content, file.content) {
			return errcode.Errorf(errcode.InvalidArgument, "cannot adopt: %s changed since the plan", file.path).
				WithHint("no file was rewritten; run `dent8 adopt` again")
		}
	}
	return nil
}

// writeEdits writes the files with a managed block first, so that an unscoped rule is in some file at all times.
func (p *Plan) writeEdits() error {
	for _, isBlockPass := range []bool{true, false} {
		for _, edit := range p.edits {
			if slices.Contains(p.blockPaths, edit.path) != isBlockPass {
				continue
			}
			if err := fsutil.RewriteFile(filepath.Join(p.root, edit.path), edit.after); err != nil {
				cause := fmt.Errorf("cannot write %s: %w", edit.path, err)
				return errcode.Errorf(errcode.StoreUnavailable, "%w", cause).
					WithHint("the rules are in the log; fix the cause, and run `dent8 adopt` again")
			}
		}
	}
	return nil
}
