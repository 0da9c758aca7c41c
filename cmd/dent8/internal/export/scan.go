package export

import (
	"context"
	"crypto/sha256"
	"fmt"

	"dent8/firewall"
	"dent8/firewall/instructions"
	"dent8/firewall/result"
)

// A File summarizes the dent8 content of one instruction file.
type File struct {
	Path string `json:"path"`
	// Links are the other instruction file names that resolve to Path.
	Links  []string `json:"links"`
	Bytes  int      `json:"bytes"`
	SHA256 string   `json:"sha256,omitempty"`
	// Managed is true if the file has a managed block.
	Managed   bool `json:"managed"`
	Receipts  int  `json:"receipts"`
	Proposals int  `json:"proposals"`
	Mentions  int  `json:"mentions"`
	// Problem is set if the file could not be read or parsed.
	Problem string `json:"problem,omitempty"`

	// document is nil if Problem is set.
	document *instructions.Document
}

// A ScanResult lists the instruction files.
type ScanResult struct {
	result.Header
	Count int    `json:"count"`
	Files []File `json:"files"`
}

// Scan lists the instruction files of the work tree. It does not require a log.
func Scan(ctx context.Context, fw *firewall.Firewall) (*ScanResult, error) {
	files, err := instructions.Find(ctx, fw.Workspace.Repo)
	if err != nil {
		return nil, err
	}

	r := &ScanResult{Header: result.NewHeader("native scan"), Count: len(files)}
	managedCount := 0
	for _, file := range files {
		summary := summarizeFile(file)
		r.Files = append(r.Files, summary)
		if summary.Managed {
			managedCount++
		}
	}
	r.Message = fmt.Sprintf("%d native memory file(s), %d with a managed block", r.Count, managedCount)
	return r, nil
}

func summarizeFile(file instructions.File) File {
	summary := File{Path: file.Path, Links: file.Links, Bytes: len(file.Content)}
	if file.Err != nil {
		summary.Problem = file.Err.Error()
		return summary
	}

	summary.SHA256 = fmt.Sprintf("%x", sha256.Sum256(file.Content))
	document, err := instructions.Parse(file.Content)
	if err != nil {
		summary.Problem = err.Error()
		return summary
	}

	summary.document = document
	summary.Proposals = len(document.Proposals)
	summary.Mentions = len(document.Mentions)
	if document.Block != nil {
		summary.Managed = true
		summary.Receipts = len(document.Block.Receipts)
	}
	return summary
}
