package change

import (
	"context"
	"slices"
	"strings"

	"dent8/gitstore"
)

// readRawDiff runs the git command with the flags for raw diff output, followed by revisions, and parses the output.
func readRawDiff(ctx context.Context, repo *gitstore.Repo, command, revisions []string) (rawDiff, error) {
	flags := []string{"--raw", "-z", "--no-abbrev", "--no-renames", "--no-color", "--ignore-submodules=all"}
	output, err := repo.Output(ctx, slices.Concat(command, flags, revisions, []string{"--"})...)
	if err != nil {
		return rawDiff{}, err
	}
	return parseRawDiff(output), nil
}

type rawDiff struct {
	files   []File
	commits []string
}

// parseRawDiff parses NUL-terminated records. A record is a commit ID, or ":MODE MODE ID ID STATUS" followed by a
// record with the path.
func parseRawDiff(output string) rawDiff {
	var diff rawDiff
	records := strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
	for len(records) > 0 {
		fields := strings.Fields(records[0])
		if len(fields) != 5 || len(records) < 2 {
			diff.commits = append(diff.commits, fields...)
			records = records[1:]
			continue
		}

		status := fields[4]
		file := File{Path: records[1], isAdded: status == "A", isRegular: strings.HasPrefix(fields[1], "100")}
		if status == "D" {
			file.deletedBlobID = fields[2]
		} else {
			file.blobID = fields[3]
		}
		if status != "U" { // in a merge conflict, our side takes precedence
			diff.files = append(diff.files, file)
		}
		records = records[2:]
	}
	return diff
}
