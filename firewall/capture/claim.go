package capture

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/internal/fsutil"
)

// Agents append to a queue without a lock, so truncating it could lose a line. A consumer instead renames the queue to
// a claim, named .<queue>.<token><config.ClaimSuffix>, and creates a new queue.

func formatClaimPrefix(queuePath string) string { return "." + filepath.Base(queuePath) + "." }

// getQueueWorkTree returns the work tree to which queuePath would belong if it were an agent queue.
func getQueueWorkTree(queuePath string) string { return filepath.Dir(filepath.Dir(queuePath)) }

// listClaims returns the paths of the claims of a queue, oldest first.
func listClaims(queuePath string) []string {
	directory := filepath.Dir(queuePath)
	entries, _ := os.ReadDir(directory) // a missing directory contains no claims

	var claimPaths []string
	for _, entry := range entries {
		stem, hasSuffix := strings.CutSuffix(entry.Name(), config.ClaimSuffix)
		token, hasPrefix := strings.CutPrefix(stem, formatClaimPrefix(queuePath))
		isToken := token != "" && !strings.Contains(token, ".")
		if hasPrefix && hasSuffix && isToken && entry.Type().IsRegular() {
			claimPaths = append(claimPaths, filepath.Join(directory, entry.Name()))
		}
	}
	return claimPaths
}

// HasPendingLines reports whether the queue is not empty or has an unfinished claim.
func HasPendingLines(queuePath string) bool {
	info, err := os.Stat(queuePath)
	if err == nil && info.Size() > 0 {
		return true
	}
	return len(listClaims(queuePath)) > 0
}

// claimQueue renames the queue to a new claim and creates an empty queue. It ignores a missing or empty queue.
func claimQueue(stateDir state.Dir, queuePath string) error {
	info, err := os.Stat(queuePath)
	if err != nil || info.Size() == 0 {
		return nil
	}

	directory := filepath.Dir(queuePath)
	token := fmt.Sprintf("%x%s", time.Now().UnixNano(), rand.Text()[:8])
	claimPath := filepath.Join(directory, formatClaimPrefix(queuePath)+token+config.ClaimSuffix)

	j := openJournal(stateDir, claimPath)
	if err := j.create(); err != nil {
		return err
	}
	if err := fsutil.Rename(queuePath, claimPath); err != nil {
		return errors.Join(err, j.remove())
	}

	queue, err := os.OpenFile(queuePath, os.O_WRONLY|os.O_CREATE, info.Mode().Perm())
	if err != nil {
		return err
	}
	_ = queue.Chmod(info.Mode().Perm()) // overrides the umask; fails if another user's append created the file
	return errors.Join(queue.Close(), fsutil.SyncDir(directory))
}

// removeClaim removes the journal last, because a claim without one would be captured again from its first line.
func removeClaim(j journal) error {
	if err := os.Remove(j.claimPath); err != nil {
		return err
	}
	if err := fsutil.SyncDir(filepath.Dir(j.claimPath)); err != nil {
		return err
	}
	return j.remove()
}

// isIdle reports whether file has been unmodified for so long that no append can be in progress.
func isIdle(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && time.Since(info.ModTime()).Abs() > time.Minute
}
