package importer

import (
	"context"
	"path"
	"slices"
	"strings"

	"dent8/firewall"
	"dent8/firewall/citation"
	"dent8/firewall/instructions"
	"dent8/firewall/instructions/rules"
)

// A citationFinder finds the tracked files that the text of a rule names.
type citationFinder struct {
	checkout  *citation.Checkout
	isCitable map[string]bool
}

// newCitationFinder excludes instruction files, which an export changes, and the drafted files, which the user is
// about to shorten.
func newCitationFinder(ctx context.Context, fw *firewall.Firewall, drafted []*rules.File) (*citationFinder, error) {
	isCitable := map[string]bool{}
	if fw.Workspace.Repo.WorkTree != "" {
		trackedPaths, err := fw.Workspace.Repo.ListFiles(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range trackedPaths {
			isCitable[name] = !rules.IsFile(name)
		}
	}
	for _, file := range drafted {
		isCitable[file.Path] = false
	}
	return &citationFinder{checkout: citation.OpenWorkTree(fw.Workspace.Repo), isCitable: isCitable}, nil
}

func (f *citationFinder) Close() {
	f.checkout.Close()
}

// findCitations returns a citation for each file that text names, relative to the root or to the directory of
// filePath. It includes a line range if the text gives one and the file has those lines.
func (f *citationFinder) findCitations(ctx context.Context, filePath, text string) []string {
	// A lowercase word without a dot or a slash, such as "test", is a file name only in a code span of its own.
	words := slices.DeleteFunc(instructions.SplitWords(text), func(word string) bool {
		return !strings.ContainsAny(word, "./") && word == strings.ToLower(word)
	})
	_, spans := rules.SplitCodeSpans(text)

	var cites []string
	for _, word := range slices.Concat(words, spans) {
		word, _, _ = strings.Cut(strings.TrimLeft(word, "@/"), "#")
		name, lines, _ := strings.Cut(word, ":")
		cite := f.findFile(ctx, path.Join(path.Dir(filePath), name), path.Clean(name))
		if cite == "" {
			continue
		}

		isLineRange := lines != "" && strings.Trim(lines, "0123456789-") == ""
		if isLineRange && f.canCite(ctx, cite+":"+lines) {
			cite += ":" + lines
		}
		if !slices.Contains(cites, cite) {
			cites = append(cites, cite)
		}
	}
	return cites
}

// findFile returns the first of candidates that can be cited, or "".
func (f *citationFinder) findFile(ctx context.Context, candidates ...string) string {
	for _, name := range candidates {
		if f.isCitable[name] && f.canCite(ctx, name) {
			return name
		}
	}
	return ""
}

func (f *citationFinder) canCite(ctx context.Context, spec string) bool {
	_, err := f.checkout.Cite(ctx, "", spec)
	return err == nil
}
