package session

import (
	"bytes"
	"io"
	"os"
)

// maxTranscriptReadBytes limits how much of the end of a transcript one event searches.
const maxTranscriptReadBytes = 16 << 20

// DetectCompaction reports whether marker has been appended to the transcript at path since the previous call. The
// host must append whole lines. An unreadable transcript contains no marker.
func (r *Record) DetectCompaction(path, marker string) bool {
	isOtherTranscript := path != r.TranscriptPath
	if isOtherTranscript {
		r.TranscriptPath = path
		r.TranscriptOffset = 0
	}

	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}

	offset := r.TranscriptOffset
	if isOtherTranscript || offset >= info.Size() {
		r.TranscriptOffset = info.Size()
		return false
	}

	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()

	offset = max(offset, info.Size()-maxTranscriptReadBytes)
	appended, _ := io.ReadAll(io.NewSectionReader(file, offset, info.Size()-offset)) // the next call reads the rest
	completeLines := appended[:bytes.LastIndexByte(appended, '\n')+1]
	r.TranscriptOffset = offset + int64(len(completeLines))
	return bytes.Contains(completeLines, []byte(marker))
}
