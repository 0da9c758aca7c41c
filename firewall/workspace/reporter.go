package workspace

import (
	"fmt"
	"sync"
)

// A reporter delivers warnings and progress messages. All workspaces of one caller share it.
type reporter struct {
	warn     func(message string)
	progress func(message string)
	// reported contains the warnings that were delivered.
	reported sync.Map
}

// Warnf reports a warning, unless the same one was reported before. The message is not escaped.
func (w *Workspace) Warnf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	_, isDuplicate := w.reporter.reported.LoadOrStore(message, true)
	if !isDuplicate && w.reporter.warn != nil {
		w.reporter.warn(message)
	}
}

// ReportProgress reports the state of a long operation. An empty message marks its end.
func (w *Workspace) ReportProgress(message string) {
	if w.reporter.progress != nil {
		w.reporter.progress(message)
	}
}
