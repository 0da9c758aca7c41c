package gitstore

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
)

// commitIdentity is the author and committer of every commit. Only the signature identifies the writer.
const commitIdentity = "dent8 <dent8@localhost>"

// An UnsignedCommit is the input of [Repo.BuildCommit]. Its tree is empty.
type UnsignedCommit struct {
	Parents []ID
	Time    int64 // Unix seconds
	Message string
}

// A Commit is a commit object whose ID has been computed from its content.
type Commit struct {
	ID        ID
	Parents   []ID   // as git parses them
	Time      int64  // committer time; 0 if malformed or outside git's range
	Message   string // everything after the headers
	Signature string // ASCII-armored; "" if unsigned
	Payload   []byte // the bytes that git verifies the signature against

	// Regular is true if [Repo.BuildCommit] produces exactly these bytes: the empty tree, the fixed author and
	// committer with one date, and no other header except one signature.
	Regular bool
	// Oversized is true if the commit exceeds the reader's size limit. Only ID and Parents are set, and Parents has no
	// duplicates.
	Oversized bool
}

// BuildCommit encodes a commit without storing it. If sign is not nil, it must return the ASCII-armored signature of
// the payload.
func (r *Repo) BuildCommit(unsigned UnsignedCommit, sign func(payload []byte) (string, error)) (*Commit, error) {
	const estimatedHeaderBytes = 400

	if err := r.format.validateIDs(unsigned.Parents...); err != nil {
		return nil, err
	}

	raw := make([]byte, 0, estimatedHeaderBytes+len(unsigned.Message))
	raw = r.format.appendHeaders(raw, unsigned.Parents, unsigned.Time)
	raw = append(raw, '\n')
	raw = append(raw, unsigned.Message...)

	if sign != nil {
		signature, err := sign(raw)
		if err != nil {
			return nil, err
		}
		if signature == "" {
			return nil, errors.New("cannot build commit: the signer returned no signature")
		}
		raw = r.format.attachSignature(raw, signature)
	}

	commit, err := r.format.parseCommit(r.format.hashCommit(raw), raw)
	if err != nil {
		return nil, err
	}
	if !commit.Regular {
		return nil, errors.New("cannot build commit: the message contains a NUL byte or the date is before 1970")
	}
	return commit, nil
}

func (f objectFormat) appendHeaders(raw []byte, parents []ID, unixTime int64) []byte {
	raw = append(raw, treePrefix...)
	raw = append(raw, f.emptyTree...)
	for _, parent := range parents {
		raw = append(raw, "\n"+parentPrefix...)
		raw = append(raw, parent...)
	}
	for _, prefix := range []string{"\nauthor " + commitIdentity + " ", "\ncommitter " + commitIdentity + " "} {
		raw = append(raw, prefix...)
		raw = strconv.AppendInt(raw, unixTime, 10)
		raw = append(raw, " +0000"...)
	}
	return append(raw, '\n')
}

// attachSignature inserts signature as the last header of payload, as git does.
func (f objectFormat) attachSignature(payload []byte, signature string) []byte {
	if signature == "" {
		return payload
	}

	headersEnd := bytes.Index(payload, []byte("\n\n")) + 1
	folded := strings.ReplaceAll(strings.TrimSuffix(signature, "\n"), "\n", "\n ")
	header := []byte(f.signatureHeader + " " + folded + "\n")
	return bytes.Join([][]byte{payload[:headersEnd], header, payload[headersEnd:]}, nil)
}
