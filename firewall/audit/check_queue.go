package audit

import (
	"context"

	"dent8/firewall/config"
)

// findTrackedQueues returns a failing finding for each tracked queue or claim.
func (c *checkRun) findTrackedQueues(ctx context.Context) ([]CheckFinding, error) {
	paths, err := c.listCheckedPaths(ctx)
	if err != nil {
		return nil, err
	}

	var findings []CheckFinding
	for _, filePath := range paths {
		if !config.IsQueuePath(filePath) && !config.IsDirPath(filePath) {
			continue
		}

		fix := Fix{Purpose: "delete it", Command: "git rm -f -- " + formatPathspec(filePath)}
		if c.options.Staged {
			fix = newUnstageFix(filePath)
		}
		findings = append(findings, CheckFinding{
			Class: FindingTrackedQueue,
			Text:  "the proposal queue must not be tracked by git; its lines are never captured",
			Fails: true,
			File:  filePath,
			Fixes: []Fix{fix},
		})
	}
	return findings, nil
}

// listCheckedPaths returns the staged paths with Staged, the paths in HEAD with Base, and else those in the index.
func (c *checkRun) listCheckedPaths(ctx context.Context) ([]string, error) {
	if c.options.Staged {
		var paths []string
		for _, file := range c.change.Files {
			paths = append(paths, file.Path)
		}
		return paths, nil
	}

	if c.options.Base != "" {
		return c.ws.Repo.OutputRecords(ctx, "ls-tree", "-r", "-z", "--name-only", "HEAD")
	}
	return c.ws.Repo.ListFiles(ctx)
}
