package gitstore

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Prefixes of the commit headers whose value is an object ID.
const (
	treePrefix   = "tree "
	parentPrefix = "parent "
)

var errMalformedHeader = errors.New("malformed header")

// parseCommit parses a commit object and fails only where git fails. The parser of go-git is unsuitable, because it
// interprets irregular headers differently from git.
func (f objectFormat) parseCommit(id ID, raw []byte) (*Commit, error) {
	_, rest, err := f.cutIDHeader(raw, treePrefix)
	if err != nil {
		return nil, err
	}

	commit := &Commit{ID: id}
	for {
		var parent ID
		parent, rest, err = f.cutIDHeader(rest, parentPrefix)
		if err != nil {
			return nil, err
		}
		if parent == "" {
			break
		}
		commit.Parents = append(commit.Parents, parent)
	}

	headers, message, _ := bytes.Cut(raw, []byte("\n\n"))
	commit.Time = parseCommitterTime(rest)
	commit.Payload, commit.Signature = f.detachSignature(raw)
	commit.Message = string(message)
	commit.Regular = f.isRegular(commit, raw, len(headers))
	return commit, nil
}

// isRegular computes [Commit.Regular]. headersEnd is the offset of the first "\n\n" in raw, or len(raw).
func (f objectFormat) isRegular(commit *Commit, raw []byte, headersEnd int) bool {
	var buffer [512]byte
	expectedHeaders := f.appendHeaders(buffer[:0], commit.Parents, commit.Time)
	rest, ok := bytes.CutPrefix(raw, expectedHeaders)
	if !ok {
		return false
	}

	if commit.Signature != "" {
		remaining := raw[len(expectedHeaders):headersEnd]
		isSignature := bytes.HasPrefix(remaining, []byte(f.signatureHeader+" "))
		isSingleHeader := bytes.Count(remaining, []byte("\n")) == bytes.Count(remaining, []byte("\n "))
		if !isSignature || !isSingleHeader {
			return false
		}
		rest = raw[min(headersEnd+1, len(raw)):]
	}
	return bytes.HasPrefix(rest, []byte("\n")) && bytes.IndexByte(raw, 0) < 0
}

// parseOversizedCommit reads content to its end and retains only the distinct parents.
func (f objectFormat) parseOversizedCommit(id ID, content io.Reader) (*Commit, error) {
	reader := bufio.NewReader(content)
	readIDHeader := func(prefix string) (ID, error) {
		line, _ := reader.Peek(len(prefix) + f.idLength() + 2) // the newline and one more byte
		value, rest, err := f.cutIDHeader(line, prefix)
		_, _ = reader.Discard(len(line) - len(rest))
		return value, err
	}

	commit := &Commit{ID: id, Oversized: true}
	seen := map[ID]bool{}
	value, parseErr := readIDHeader(treePrefix)
	for value != "" {
		value, parseErr = readIDHeader(parentPrefix)
		if value != "" && !seen[value] {
			seen[value] = true
			commit.Parents = append(commit.Parents, value)
		}
	}

	_, readErr := io.Copy(io.Discard, reader)
	return commit, errors.Join(parseErr, readErr)
}

// cutIDHeader parses the mandatory tree header or an optional parent header at the start of raw. It returns an empty
// ID if there is no parent header. As in git, input that is too short for a parent header is not one, and neither
// header may be the last line of the object.
func (f objectFormat) cutIDHeader(raw []byte, prefix string) (id ID, rest []byte, err error) {
	end := len(prefix) + f.idLength()
	hasHeader := len(raw) > end && string(raw[:len(prefix)]) == prefix
	if !hasHeader && prefix == parentPrefix {
		return "", raw, nil
	}

	if hasHeader {
		id, ok := f.parseID(string(raw[len(prefix):end]))
		if ok && raw[end] == '\n' && len(raw) > end+1 {
			return id, raw[end+1:], nil
		}
	}
	return "", nil, fmt.Errorf("%w %q", errMalformedHeader, strings.TrimSpace(prefix))
}

// parseCommitterTime returns the committer time in headers, which start after the parents, or 0 if it is malformed.
func parseCommitterTime(headers []byte) int64 {
	author, rest, _ := bytes.Cut(headers, []byte("\n"))
	committer, _, isTerminated := bytes.Cut(rest, []byte("\n"))
	emailEnd := bytes.LastIndexByte(committer, '>')
	hasIdentities := bytes.HasPrefix(author, []byte("author")) && bytes.HasPrefix(committer, []byte("committer"))
	if !isTerminated || !hasIdentities || emailEnd < 0 {
		return 0
	}

	digits, _, _ := bytes.Cut(bytes.TrimLeft(committer[emailEnd+1:], " \t"), []byte(" "))
	unixTime, err := strconv.ParseUint(string(digits), 10, 63)
	if err != nil {
		return 0
	}
	return int64(unixTime)
}

// detachSignature splits raw as git verify-commit does: it concatenates repeated signature headers, and omits the
// signature headers of other hash functions from the payload.
func (f objectFormat) detachSignature(raw []byte) (payload []byte, signature string) {
	var (
		armored          strings.Builder
		inSignature      bool
		inOtherSignature bool
		offset           int
	)
	payload = make([]byte, 0, len(raw))
	headerPrefix := []byte(f.signatureHeader + " ")

	for line := range bytes.Lines(raw) {
		isContinuation := line[0] == ' '
		switch {
		case inSignature && isContinuation:
			armored.Write(line[1:])
		case bytes.HasPrefix(line, headerPrefix):
			armored.Write(line[len(headerPrefix):])
			inSignature = true
			inOtherSignature = false
		case line[0] == '\n':
			return append(payload, raw[offset:]...), armored.String()
		default:
			inSignature = false
			inOtherSignature = bytes.HasPrefix(line, []byte("gpgsig")) || (inOtherSignature && isContinuation)
			if !inOtherSignature {
				payload = append(payload, line...)
			}
		}
		offset += len(line)
	}
	return payload, armored.String()
}
