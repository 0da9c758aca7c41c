package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// A journal is a file in the clone's state that records how much of a claim has been captured. Its first line is empty
// or a [progress], and its second line is the path of the claim.
type journal struct {
	stateDir  state.Dir
	name      string
	claimPath string
}

// A progress is written just before the ref moves, so its batch is complete only if the log contains tip.
type progress struct {
	linesBeforeBatch int
	linesAfterBatch  int
	tip              gitstore.ID
}

func openJournal(stateDir state.Dir, claimPath string) journal {
	stem := strings.TrimSuffix(claimPath, config.ClaimSuffix)
	token := stem[strings.LastIndexByte(stem, '.')+1:]
	return journal{stateDir: stateDir, name: state.Claims + "/" + token, claimPath: claimPath}
}

func (j journal) exists() bool {
	_, err := os.Stat(j.stateDir.Path(j.name))
	return err == nil
}

func (j journal) create() error { return j.stateDir.Write(j.name, "\n"+j.claimPath) }

func (j journal) remove() error { return j.stateDir.Remove(j.name) }

func (j journal) writeProgress(p progress) error {
	return j.stateDir.Write(j.name,
		fmt.Sprintf("%d %d %s\n%s", p.linesBeforeBatch, p.linesAfterBatch, p.tip, j.claimPath))
}

// readProgress returns the zero value if no batch has been recorded.
func (j journal) readProgress() (progress, error) {
	content, err := j.stateDir.Read(j.name)
	firstLine, _, _ := strings.Cut(content, "\n")
	if err != nil || firstLine == "" {
		return progress{}, err
	}

	var p progress
	if _, err := fmt.Sscan(firstLine, &p.linesBeforeBatch, &p.linesAfterBatch, &p.tip); err != nil {
		return progress{}, errcode.Errorf(errcode.StoreUnavailable, "%s is corrupt: %w", j.stateDir.Path(j.name), err).
			WithHint("empty that file to capture the claim from its first line, which may repeat some proposals")
	}
	return p, nil
}

// removeOrphanedJournals removes the journals whose claim in directory no longer exists. Those of other directories
// are kept, because a work tree may have been moved together with its claim.
func removeOrphanedJournals(stateDir state.Dir, directory string) {
	entries, _ := os.ReadDir(stateDir.Path(state.Claims)) // the next capture retries
	for _, entry := range entries {
		name := state.Claims + "/" + entry.Name()
		content, _ := stateDir.Read(name)
		_, claimPath, _ := strings.Cut(content, "\n")

		_, err := os.Lstat(claimPath)
		if errors.Is(err, fs.ErrNotExist) && filepath.Dir(claimPath) == directory {
			_ = stateDir.Remove(name)
		}
	}
}
