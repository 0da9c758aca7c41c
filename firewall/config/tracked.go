package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dent8/gitstore"
	"dent8/internal/primitive"
)

// Paths relative to the root of a work tree.
const (
	Dir         = ".dent8"
	TrackedPath = Dir + "/config.toml"
	QueuePath   = Dir + "/proposals.jsonl"
)

// DefaultRef is the log's ref in every clone, and by default on the remote.
const DefaultRef = "refs/dent8/facts"

// The values of fail_on, each of which makes `dent8 check` fail for one kind of finding.
const (
	FailOnDrift = "drift"
	FailOnTaint = "taint"
)

// Tracked is .dent8/config.toml.
type Tracked struct {
	// Log is the pin: the ID of the log that this repository uses.
	Log gitstore.ID
	// Checkpoint is a commit that the log must contain.
	Checkpoint gitstore.ID
	// Remote and RemoteRef may be used only if [Tracked.CheckRemote] returns nil.
	Remote    string
	RemoteRef string
	// Subject is the subject that agents use for facts about this repository.
	Subject string
	// Budget is the integer in the file, which may be out of range. [Tracked.BudgetLimit] returns the limit to apply.
	Budget *int
	FailOn []string
	// SkipsInstructionFiles is true if serve_instruction_files is false.
	SkipsInstructionFiles bool
	// Problems are the settings that have no effect.
	Problems []Problem
}

// ResolveManagedPath returns the path of the dent8 file name in workTree. It rejects symbolic links and special files
// in any path component, because a repository could use them to redirect access to any file of the user.
func ResolveManagedPath(workTree, name string) (path string, exists bool, err error) {
	path = filepath.Join(workTree, filepath.FromSlash(name))
	root := filepath.Clean(workTree)

	for component := path; component != root; component = filepath.Dir(component) {
		info, err := os.Lstat(component)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return "", false, err
		}

		hasExpectedType := info.IsDir()
		if component == path {
			hasExpectedType = info.Mode().IsRegular()
			exists = true
		}
		if !hasExpectedType {
			return "", false, newInvalidFileError(component, "the path is a link or a special file").
				WithHint("dent8 follows no links under %s: remove it", Dir)
		}
	}
	return path, exists, nil
}

// LoadTracked reads the tracked config of workTree, and reports whether the file exists.
func LoadTracked(workTree string) (tracked Tracked, exists bool, err error) {
	path, exists, err := ResolveManagedPath(workTree, TrackedPath)
	if !exists {
		return Tracked{}, false, err
	}

	data, err := readFile(path, maxTrackedBytes)
	if err != nil {
		return Tracked{}, true, err
	}
	err = tracked.decodeDocument(data)
	return tracked, true, err
}

// ParseTracked parses the content of a tracked config.
func ParseTracked(content string) (Tracked, error) {
	data, err := readWithinLimits(TrackedPath, strings.NewReader(content), maxTrackedBytes)
	if err != nil {
		return Tracked{}, err
	}

	var tracked Tracked
	err = tracked.decodeDocument(data)
	return tracked, err
}

// isManagedRef reports whether ref is a valid name under refs/dent8/ or refs/heads/dent8/.
func isManagedRef(ref string) bool {
	name, hasPrefix := strings.CutPrefix(ref, "refs/dent8/")
	if !hasPrefix {
		name, hasPrefix = strings.CutPrefix(ref, "refs/heads/dent8/")
	}

	isInvalidComponent := func(component string) bool {
		return primitive.CheckWord("ref", component) != nil || strings.ContainsAny(component, " .")
	}
	return hasPrefix && !slices.ContainsFunc(strings.Split(name, "/"), isInvalidComponent)
}

// Ref returns the log's ref on the remote.
func (c Tracked) Ref() string { return cmp.Or(c.RemoteRef, DefaultRef) }
