package quarantine

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"dent8/contentcheck"
	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

// Values of a scanner record other than a scanner's ID.
const (
	noScannerID      = "none"
	unknownScannerID = "" // the record is missing
)

// An agent's sandbox may deny access to the user's config directory, because it contains private keys. The clone
// therefore records the ID of the user's scanner whenever the config is readable. Where it is not, reads use that
// scanner's cached verdicts and quarantine the facts without one, and writes fail. The record omits the command, which
// may contain a token.

// An inaccessibleScannerError reports that the user's config is inaccessible and may define a scanner.
type inaccessibleScannerError struct {
	// scannerID is the recorded key of the scanner's verdicts, or unknownScannerID.
	scannerID string
	cause     error
}

func (e *inaccessibleScannerError) Error() string { return e.cause.Error() }
func (e *inaccessibleScannerError) Unwrap() error { return e.cause }

// getScannerRecordName returns the state file for the user of ws. Several users may share a clone.
func getScannerRecordName(ws *workspace.Workspace) string {
	const hashLength = 16
	return state.UserScanners + "/" + primitive.Sum(ws.Env.ConfigDir()).String()[:hashLength]
}

func readScannerRecord(ws *workspace.Workspace) string {
	content, _ := ws.State.Read(getScannerRecordName(ws)) // an unreadable record is an unknown scanner
	return strings.TrimSpace(content)
}

// loadUserScanner returns the scanner of the user's config, or nil. It runs in the user's config directory, where no
// repository can put a script.
func loadUserScanner(ws *workspace.Workspace) (*contentcheck.Scanner, error) {
	directory := ws.Env.ConfigDir()
	if directory == "" {
		return nil, nil
	}

	scanner, err := config.LoadScanner(directory+"/"+state.Config, directory, ws.Env)
	isDenied := errors.Is(err, fs.ErrPermission)
	mayBeMasked := scanner == nil && err == nil && ws.Env.AgentVariable() != "" && isEmptyDirectory(directory)
	if !isDenied && !mayBeMasked {
		return scanner, err
	}

	scannerID := readScannerRecord(ws)
	if scannerID == noScannerID || scannerID == unknownScannerID && !isDenied {
		return nil, nil
	}
	cause := errcode.Errorf(errcode.StoreUnavailable, "cannot read the scanner settings in %s", directory).
		WithHint("append proposals to %s, or run this outside the sandbox", config.QueuePath)
	return nil, &inaccessibleScannerError{scannerID: scannerID, cause: cause}
}

// isEmptyDirectory detects a directory over which a sandbox has mounted an empty file system.
func isEmptyDirectory(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}

// RecordUserScanner stores the ID of the user's scanner in the clone, unless the configuration is invalid or
// inaccessible.
func (f *Filter) RecordUserScanner() {
	loaded := f.loadConfiguration()
	if loaded.err != nil || loaded.inaccessible != nil || f.ws.Env.ConfigDir() == "" {
		return
	}

	scannerID := noScannerID
	if loaded.hasUserScanner {
		scannerID = contentcheck.ListIDs(loaded.scanners)[0]
	}
	if readScannerRecord(f.ws) != scannerID && fsutil.Exists(f.ws.State.Path(state.Log)) {
		_ = f.ws.State.Write(getScannerRecordName(f.ws), scannerID+"\n") // the state may be read-only
	}
}
