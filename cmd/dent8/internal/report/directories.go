package report

import (
	"maps"
	"path"
	"slices"
	"strings"

	"dent8/firewall/query"
	"dent8/firewall/search"
)

const rootDirectory = "."

// A directoryRow is a path at which the path scope of a believed fact starts.
type directoryRow struct {
	Path string `json:"path"`
	// Globs start at Path. InheritedGlobs start at a parent directory and include Path.
	Globs          []string `json:"globs"`
	InheritedGlobs []string `json:"inherited"`
}

// listDirectoryRows returns the rows for the believed facts among facts, sorted by path.
func listDirectoryRows(facts []query.FactSnapshot) []directoryRow {
	globsByDirectory := map[string][]string{}
	isListed := map[string]bool{}
	for _, item := range facts {
		for _, glob := range item.AppliesTo {
			if item.Believed && !isListed[glob] {
				isListed[glob] = true
				directory := getBaseDirectory(glob)
				globsByDirectory[directory] = append(globsByDirectory[directory], glob)
			}
		}
	}

	var rows []directoryRow
	for _, directory := range slices.Sorted(maps.Keys(globsByDirectory)) {
		rows = append(rows, directoryRow{
			Path:           escapeLine(directory),
			Globs:          escapeLines(globsByDirectory[directory]),
			InheritedGlobs: escapeLines(listInheritedGlobs(directory, globsByDirectory)),
		})
	}
	return rows
}

// listInheritedGlobs returns the globs of the parents of directory that apply in it, the nearest parent first.
func listInheritedGlobs(directory string, globsByDirectory map[string][]string) []string {
	var inherited []string
	for child := directory; child != path.Dir(child); child = path.Dir(child) {
		for _, glob := range globsByDirectory[path.Dir(child)] {
			isRecursive := strings.HasPrefix(glob, "**/")
			if isRecursive || search.MatchDirectory([]string{glob}, directory) {
				inherited = append(inherited, glob)
			}
		}
	}
	return inherited
}

// getBaseDirectory returns the leading components of glob that have no metacharacter, or rootDirectory.
func getBaseDirectory(glob string) string {
	components := strings.Split(glob, "/")
	isPattern := func(component string) bool { return strings.ContainsAny(component, `*?[{\`) }
	if index := slices.IndexFunc(components, isPattern); index >= 0 {
		components = components[:index]
	}
	return path.Join(rootDirectory, path.Join(components...))
}
