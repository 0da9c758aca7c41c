package proctree

import (
	"iter"
	"os"
)

// AncestorArgs yields the argument vector of each ancestor of this process, starting with the parent.
// It stops at the first process that cannot be inspected.
func AncestorArgs() iter.Seq[[]string] {
	const maxDepth = 64 // reuse of process IDs can create a cycle

	return func(yield func([]string) bool) {
		pid := os.Getppid()
		for depth := 0; depth < maxDepth && pid > 0; depth++ {
			args, parentPID, err := inspectProcess(pid)
			if err != nil || !yield(args) {
				return
			}
			pid = parentPID
		}
	}
}
