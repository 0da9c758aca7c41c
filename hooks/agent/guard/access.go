package guard

import (
	"slices"
	"strings"
)

// maxAccesses limits the result of [Guard.ListAccesses], because one wildcard can match thousands of files.
const maxAccesses = 128

// An Access is a use of a path by a tool call.
type Access struct {
	// Path is absolute. It need not exist, because any argument of an unknown program may be a path.
	Path    string
	IsWrite bool
}

// ListAccesses returns the paths that a call of tool in directory visibly uses, in order. input is as for
// [Guard.Check].
func (g *Guard) ListAccesses(directory, tool string, input any) []Access {
	// These tools take a path or a pattern, but do not read the file.
	if containsAnySubstring(strings.ToLower(tool), "glob", "dent8") {
		return nil
	}

	var accesses []Access
	in := &inspector{guard: g, directory: directory, variables: map[string]string{}, accesses: &accesses}
	in.checkTool(tool, input)
	return accesses
}

// recordAccess adds the paths that name matches to in.accesses.
func (in *inspector) recordAccess(name string, isWrite bool) {
	if strings.Contains(name, unknownText) {
		return
	}

	for _, path := range in.expandPaths(name) {
		accesses := *in.accesses
		index := slices.IndexFunc(accesses, func(access Access) bool { return access.Path == path })
		if index >= 0 {
			accesses[index].IsWrite = accesses[index].IsWrite || isWrite
		} else if len(accesses) < maxAccesses {
			*in.accesses = append(accesses, Access{Path: path, IsWrite: isWrite})
		}
	}
}

// recordDiffAccesses records the files in the headers of a unified diff, as `git apply` and `patch` read it.
func (in *inspector) recordDiffAccesses(diff string) {
	for line := range strings.Lines(diff) {
		for _, prefix := range []string{"--- a/", "+++ b/", "+++ "} {
			if header, isHeader := strings.CutPrefix(line, prefix); isHeader {
				name, _, _ := strings.Cut(strings.TrimRight(header, "\r\n"), "\t")
				in.recordAccess(name, true)
				break
			}
		}
	}
}
