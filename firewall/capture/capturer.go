// Package capture submits proposals, one JSON object per line, to the write path.
//
// Every line is tried, each against the lines before it. Consuming a queue applies each line exactly once even if the
// process is killed, and loses no line that is appended meanwhile. A person's key never signs a line unless the caller
// names that identity.
package capture

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"dent8/firewall/config"
	"dent8/firewall/query"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// Options configure one capture.
type Options struct {
	// Authority and Source are the defaults for lines that specify none.
	Authority string
	Source    string
	// Consume empties the file and moves its failed lines to the inbox.
	Consume bool
	// KeepFailed writes the failed lines back to the file instead. It requires Consume.
	KeepFailed bool
}

func (o Options) validate() error {
	if o.KeepFailed && !o.Consume {
		return errcode.Errorf(errcode.InvalidArgument, "--keep-failed requires --consume")
	}
	if o.Authority != "" {
		if _, err := primitive.ParseLevel(o.Authority); err != nil {
			return err
		}
	}
	if o.Source != "" {
		if _, err := primitive.ParseSource(o.Source); err != nil {
			return err
		}
	}
	return nil
}

// A Capturer captures proposals into one repository.
type Capturer struct {
	ws     *workspace.Workspace
	writer *write.Writer
	reader *query.Reader
}

// NewCapturer returns the capturer of ws.
func NewCapturer(ws *workspace.Workspace, writer *write.Writer, reader *query.Reader) *Capturer {
	return &Capturer{ws: ws, writer: writer, reader: reader}
}

func (c *Capturer) newSubmitter(options Options, origin workspace.Origin) *submitter {
	return &submitter{writer: c.writer, options: options, origin: origin, result: NewResult()}
}

// CaptureStream captures the proposals in input, such as standard input.
func (c *Capturer) CaptureStream(ctx context.Context, input io.Reader, options Options) (*Result, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	if options.Consume {
		return nil, errcode.Errorf(errcode.InvalidArgument, "--consume requires a file")
	}

	origin := workspace.OriginFile
	if file, isFile := input.(*os.File); isFile {
		info, err := file.Stat()
		if err != nil {
			return nil, newReadError(err)
		}
		if origin, err = c.detectOrigin(ctx, info, ""); err != nil {
			return nil, err
		}
	}

	s := c.newSubmitter(options, origin)
	_, err := s.submitAll(ctx, input, readPass{})
	return s.result, err
}

// CaptureFile captures the proposals in the file that the user named. A missing queue counts as an empty one.
func (c *Capturer) CaptureFile(ctx context.Context, name string, options Options) (*Result, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	source, err := c.inspectFile(ctx, name)
	if err != nil {
		return nil, err
	}

	s := c.newSubmitter(options, source.origin)
	switch {
	case options.Consume && (source.isMissing || source.isRegular):
		return s.result, c.consumeQueue(ctx, s, resolveSymlinks(source.path))
	case options.Consume:
		return nil, errcode.Errorf(errcode.InvalidArgument, "cannot consume %s: it is not a regular file", name)
	case source.isMissing && filepath.Base(source.path) == filepath.Base(config.QueuePath):
		return s.result, nil
	}

	file, err := os.Open(source.path)
	if err != nil {
		return nil, newReadError(err)
	}
	defer file.Close()

	_, err = s.submitAll(ctx, file, readPass{})
	return s.result, err
}

// FlushQueues consumes the agent queue of every work tree, and moves failed lines to the inbox.
func (c *Capturer) FlushQueues(ctx context.Context) (*Result, error) {
	s := c.newSubmitter(Options{Consume: true}, workspace.OriginAgent)

	workTrees, err := c.ws.Repo.ListWorkTrees()
	for _, workTree := range workTrees {
		firstIndex := len(s.result.Results)
		err = errors.Join(err, c.flushQueue(ctx, s, workTree))

		isOtherWorkTree := len(s.result.Results) > firstIndex &&
			resolveSymlinks(workTree) != resolveSymlinks(c.ws.Repo.WorkTree)
		for i := firstIndex; i < len(s.result.Results); i++ {
			s.result.Results[i].IsFromOtherWorkTree = isOtherWorkTree
		}
	}
	return s.result, err
}

func (c *Capturer) flushQueue(ctx context.Context, s *submitter, workTree string) error {
	queuePath, _, err := config.ResolveManagedPath(workTree, config.QueuePath)
	if err != nil || !HasPendingLines(queuePath) {
		return err
	}

	// Cited paths belong to the work tree that contains the queue.
	s.writer, err = c.writer.ForWorkTree(workTree)
	if err != nil {
		return err
	}
	return c.consumeQueue(ctx, s, queuePath)
}

// A sourceFile is a file of proposals.
type sourceFile struct {
	path      string
	origin    workspace.Origin
	isMissing bool
	isRegular bool
}

func (c *Capturer) inspectFile(ctx context.Context, name string) (sourceFile, error) {
	source := sourceFile{path: c.ws.ResolvePath(name), origin: workspace.OriginFile}

	// The queue's name is relative to the root, because a hook may run in a subdirectory.
	if filepath.ToSlash(filepath.Clean(name)) == config.QueuePath && c.ws.Repo.WorkTree != "" {
		source.path = filepath.Join(c.ws.Repo.WorkTree, config.QueuePath)
	}
	workTree := getQueueWorkTree(source.path)
	if source.path == filepath.Join(workTree, config.QueuePath) {
		source.origin = workspace.OriginAgent
		if _, _, err := config.ResolveManagedPath(workTree, config.QueuePath); err != nil {
			return source, err
		}
	}

	info, err := os.Stat(source.path)
	if errors.Is(err, fs.ErrNotExist) {
		source.isMissing = true
		return source, nil
	}
	if err != nil {
		return source, newReadError(err)
	}

	source.isRegular = info.Mode().IsRegular()
	source.origin, err = c.detectOrigin(ctx, info, source.path)
	return source, err
}

// detectOrigin returns [workspace.OriginAgent] if info describes a queue or a claim, and an error if git tracks that
// file. filePath is "" for standard input.
func (c *Capturer) detectOrigin(ctx context.Context, info fs.FileInfo, filePath string) (workspace.Origin, error) {
	workTree := findQueueWorkTree(c.ws, info)
	if workTree == "" && hasQueueName(filePath) {
		workTree = getQueueWorkTree(filePath)
	}
	if workTree == "" {
		return workspace.OriginFile, nil
	}
	return workspace.OriginAgent, checkUntracked(ctx, c.ws, workTree, info)
}

// resolveSymlinks returns the target of filePath, or filePath itself if it does not exist.
func resolveSymlinks(filePath string) string {
	if target, err := filepath.EvalSymlinks(filePath); err == nil {
		return target
	}
	return filePath
}

func newReadError(cause error) error {
	return errcode.Errorf(errcode.InvalidArgument, "cannot read the proposals: %w", cause)
}
