package gitstore

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"dent8/internal/fsutil"
)

// A gitProcess is a running git process, as /proc describes it.
type gitProcess struct {
	commandLine string        // arguments, each followed by a space
	runTime     time.Duration // an upper bound
}

// findPossibleLockOwner reports whether a running git process could own a lock that has been unchanged for observedFor
// and has the given age. hasProcessList is false if /proc is unavailable.
func (r *Repo) findPossibleLockOwner(observedFor, age time.Duration) (found, hasProcessList bool) {
	uptimeSeconds, _, _ := strings.Cut(readOptionalFile("/proc/uptime"), " ")
	uptime, err := time.ParseDuration(uptimeSeconds + "s")
	if err != nil || runtime.GOOS != "linux" {
		return false, false
	}

	procPaths, _ := filepath.Glob("/proc/[0-9]*")
	for _, procPath := range procPaths {
		process, ok := readGitProcess(procPath, uptime)
		if !ok || !process.mayOwnLock(observedFor, age) {
			continue
		}
		if strings.Contains(process.commandLine, "--git-dir") || r.mayBeUsedByProcess(procPath) {
			return true, true
		}
	}
	return false, len(procPaths) > 0
}

// readGitProcess returns false if the process at procPath is not git or is a zombie.
func readGitProcess(procPath string, uptime time.Duration) (gitProcess, bool) {
	const (
		clockTick      = 10 * time.Millisecond
		tolerance      = 10 * clockTick
		startTimeIndex = 19 // in /proc/PID/stat, counted from the state field
	)

	stat := readOptionalFile(procPath + "/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	isGit := containsAny(stat, " (git) ", " (git-")
	if !isGit || len(fields) <= startTimeIndex || fields[0] == "Z" {
		return gitProcess{}, false
	}

	startTicks, _ := strconv.ParseInt(fields[startTimeIndex], 10, 64)
	return gitProcess{
		commandLine: strings.ReplaceAll(readOptionalFile(procPath+"/cmdline"), "\x00", " "),
		runTime:     uptime - time.Duration(startTicks)*clockTick + tolerance,
	}, true
}

func (p gitProcess) mayOwnLock(observedFor, age time.Duration) bool {
	if p.runTime < observedFor {
		return false
	}
	// These subcommands can keep a lock for a long time, so a modification time from a wrong clock must not exclude
	// them.
	if containsAny(p.commandLine, " fetch ", " update-ref ", " pack-refs ", " refs ", "receive-pack ") {
		return true
	}

	startedAfterLock := p.runTime+time.Second < age
	// Editors and pagers keep these subcommands running for days, and they acquire no locks.
	isReadOnly := containsAny(p.commandLine, " cat-file ", "--daemon ", " log ", " show ", " diff ", " blame ")
	return !startedAfterLock && !isReadOnly
}

// mayBeUsedByProcess reports whether the git process at procPath may be operating on this repository. Git changes to
// the root of its work tree, unless an environment variable specifies the repository.
func (r *Repo) mayBeUsedByProcess(procPath string) bool {
	environment, err := os.ReadFile(procPath + "/environ")
	workingDirectory, statErr := os.Stat(procPath + "/cwd")
	if err != nil || statErr != nil {
		return fsutil.Exists(procPath) // if it still exists, it belongs to another user
	}

	for variable := range strings.SplitSeq(string(environment), "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		specifiesRepository := name == "GIT_DIR" || name == "GIT_COMMON_DIR"
		if specifiesRepository && r.isInCommonDir(resolvePath(procPath+"/cwd", value)) {
			return true
		}
	}
	if r.isInCommonDir(resolvePath(procPath, "cwd")) {
		return true
	}

	// Compare inodes, because a directory has a different path inside a container.
	workTrees, _ := r.ListWorkTrees()
	return slices.ContainsFunc(append(workTrees, r.CommonDir), func(root string) bool {
		info, err := os.Stat(root)
		return err == nil && os.SameFile(info, workingDirectory)
	})
}

func (r *Repo) isInCommonDir(path string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path+separator, r.CommonDir+separator)
}
