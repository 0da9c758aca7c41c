package gitstore

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"dent8/internal/errcode"
)

// packedRefsBufferBytes is the read size for packed-refs, and the range at which the binary search stops.
const packedRefsBufferBytes = 4096

// readPackedRefs returns the packed refs whose names start with prefix.
func (r *Repo) readPackedRefs(prefix string) (map[string]ID, error) {
	refs := map[string]ID{}
	file, err := openNonblocking(filepath.Join(r.CommonDir, "packed-refs"))
	if isNotExist(err) {
		return refs, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	reader := packedRefsReader{
		format: r.format,
		file:   file,
		size:   info.Size(),
		lines:  bufio.NewReaderSize(file, packedRefsBufferBytes),
	}
	isSorted := reader.hasSortedHeader()
	if isSorted && reader.size > packedRefsBufferBytes {
		reader.seekBeforePrefix(prefix)
	}

	for {
		name, id, err := reader.readEntry()
		switch {
		case errors.Is(err, io.EOF):
			return refs, nil
		case err != nil:
			return nil, errcode.Errorf(errcode.StoreUnavailable, "cannot read %s: %w", file.Name(), err)
		case strings.HasPrefix(name, prefix):
			refs[name] = id
		case isSorted && name > prefix:
			return refs, nil
		}
	}
}

type packedRefsReader struct {
	format objectFormat
	file   *os.File
	size   int64
	lines  *bufio.Reader
}

// hasSortedHeader must be called before the first read.
func (p packedRefsReader) hasSortedHeader() bool {
	const maxHeaderBytes = 128

	start, _ := p.lines.Peek(maxHeaderBytes)
	header, _, _ := strings.Cut(string(start), "\n")
	return strings.HasPrefix(header, "# pack-refs with:") && strings.Contains(header+" ", " sorted ")
}

// seekBeforePrefix uses a binary search to position the reader shortly before the first ref that starts with prefix.
func (p packedRefsReader) seekBeforePrefix(prefix string) {
	// Invariant: every ref on a line that starts at or before low sorts before prefix.
	low := int64(0)
	high := p.size
	for high-low > packedRefsBufferBytes {
		middle := (low + high) / 2
		p.seekToLine(middle)
		name, _, err := p.readEntry()
		if err == nil && name < prefix {
			low = middle
		} else {
			high = middle
		}
	}
	p.seekToLine(low)
}

// seekToLine positions the reader at the first line that starts after offset, or at the first line if offset is 0.
func (p packedRefsReader) seekToLine(offset int64) {
	p.lines.Reset(io.NewSectionReader(p.file, offset, p.size-offset))
	if offset > 0 {
		_, _ = p.lines.ReadString('\n') // an error recurs at the next read
	}
}

// readEntry returns the next ref, or [io.EOF]. It skips comments and peeled tags.
func (p packedRefsReader) readEntry() (name string, id ID, err error) {
	for {
		line, err := p.lines.ReadString('\n')
		if errors.Is(err, io.EOF) && line != "" {
			return "", "", io.ErrUnexpectedEOF
		}
		if err != nil {
			return "", "", err
		}
		if line[0] == '#' || line[0] == '^' {
			continue
		}

		idText, name, _ := strings.Cut(line[:len(line)-1], " ")
		id, ok := p.format.parseID(idText)
		if !ok || name == "" {
			return "", "", fmt.Errorf("unexpected line %.100q", line)
		}
		return name, id, nil
	}
}
