package state

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"os"
	"strings"

	"dent8/gitstore"
)

// The latest known tip of a remote is stored by URL, because a remote's name can be given to another repository.
// Release 0.1 stored it by name, in [RemoteTipFile], and skips file names that start with a dot.
const (
	urlTipPrefix         = ".tip-"    // followed by the hash of a URL; contains a commit ID
	trackingSourcePrefix = ".source-" // followed by a remote's name; contains the hash of a URL
)

// Empty files whose modification times are those of the latest fetches of the log.
const (
	FetchSucceeded = "fetch-succeeded"
	FetchStarted   = "fetch-started" // in the background
)

func hashURL(remoteURL string) string {
	digest := sha256.Sum256([]byte(strings.TrimRight(gitstore.RedactURL(remoteURL), "/")))
	return hex.EncodeToString(digest[:16])
}

func getURLTipFile(remoteURL string) string { return Remotes + "/" + urlTipPrefix + hashURL(remoteURL) }

func getTrackingSourceFile(remoteName string) string {
	return Remotes + "/" + trackingSourcePrefix + url.QueryEscape(remoteName)
}

// ReadURLTip returns the latest tip that remoteURL is known to have had, or "".
func (d Dir) ReadURLTip(remoteURL string) gitstore.ID { return d.ReadID(getURLTipFile(remoteURL)) }

// WriteURLTip records that remoteURL is at tip.
func (d Dir) WriteURLTip(remoteURL string, tip gitstore.ID) error {
	return d.WriteID(getURLTipFile(remoteURL), tip)
}

// ReadRemoteTip returns the latest tip that the current fetch URL of a remote is known to have had, or "".
func (d Dir) ReadRemoteTip(remoteName string) gitstore.ID {
	remoteURL := d.repo.GetRemoteURL(remoteName)
	if remoteURL == "" {
		return ""
	}
	if tip := d.ReadID(RemoteTipFile(remoteName)); tip != "" {
		return tip
	}
	return d.ReadURLTip(remoteURL)
}

// WriteRemoteTip records that the current fetch URL of a remote is at tip.
func (d Dir) WriteRemoteTip(remoteName string, tip gitstore.ID) error {
	if err := d.RecordTrackingSource(remoteName); err != nil {
		return err
	}
	return d.WriteURLTip(d.repo.GetRemoteURL(remoteName), tip)
}

// RecordTrackingSource records that the tracking ref of a remote was fetched from the remote's current URL. A tip that
// release 0.1 stored under the remote's name is moved to that URL.
func (d Dir) RecordTrackingSource(remoteName string) error {
	remoteURL := d.repo.GetRemoteURL(remoteName)
	if legacyTip := d.ReadID(RemoteTipFile(remoteName)); legacyTip != "" {
		if err := d.WriteURLTip(remoteURL, legacyTip); err != nil {
			return err
		}
		if err := d.Remove(RemoteTipFile(remoteName)); err != nil {
			return err
		}
	}

	if d.readTrackingSource(remoteName) == hashURL(remoteURL) {
		return nil
	}
	return d.Write(getTrackingSourceFile(remoteName), hashURL(remoteURL))
}

// IsTrackingCurrent reports whether the tracking ref of a remote describes the remote's current URL. It is false after
// the remote was removed, and after its URL was changed until the next [Dir.RecordTrackingSource].
func (d Dir) IsTrackingCurrent(remoteName string) bool {
	remoteURL := d.repo.GetRemoteURL(remoteName)
	source := d.readTrackingSource(remoteName)
	return remoteURL != "" && (source == "" || source == hashURL(remoteURL))
}

func (d Dir) readTrackingSource(remoteName string) string {
	source, _ := d.Read(getTrackingSourceFile(remoteName)) // the next fetch replaces an unreadable file
	return source
}

// ListRecordedRemotes returns the names of the remotes that the clone has fetched from, and the tips that it has
// recorded for any URL. Both may contain duplicates.
func (d Dir) ListRecordedRemotes() (remoteNames []string, tips []gitstore.ID) {
	entries, _ := os.ReadDir(d.Path(Remotes)) // a missing directory means no records
	for _, entry := range entries {
		if tip := d.ReadID(Remotes + "/" + entry.Name()); tip != "" {
			tips = append(tips, tip)
		}

		escapedName, isSourceFile := strings.CutPrefix(entry.Name(), trackingSourcePrefix)
		isLegacyFile := !strings.HasPrefix(entry.Name(), ".")
		if name, err := url.QueryUnescape(escapedName); err == nil && (isSourceFile || isLegacyFile) {
			remoteNames = append(remoteNames, name)
		}
	}
	return remoteNames, tips
}
