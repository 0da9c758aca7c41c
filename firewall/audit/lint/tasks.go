package lint

import (
	"context"
	"path"
	"slices"
	"strings"
)

// selectMissingTasks returns the references to tasks that no manifest defines. Any manifest counts, because a command
// in a monorepo rarely states its directory.
func (l *linter) selectMissingTasks(ctx context.Context, references []*reference) []*reference {
	var missing []*reference
	runners, byRunner := groupBy(references, func(r *reference) *taskRunner { return r.runner })
	for _, runner := range runners {
		var manifests []manifest
		for _, name := range runner.selectManifests(l.tree.files) {
			content, err := l.tree.readFile(ctx, name)
			parsed := runner.parseManifest(content)
			parsed.isOpen = !hasComponent(name, "testdata", "fixtures") && (parsed.isOpen || err != nil)
			manifests = append(manifests, parsed)
		}

		isComplete := len(manifests) > 0 && !slices.ContainsFunc(manifests, func(m manifest) bool { return m.isOpen })
		for _, r := range byRunner[runner] {
			if !slices.ContainsFunc(manifests, func(m manifest) bool { return m.defines(r.target) }) {
				r.isExplicit = r.isExplicit && isComplete
				missing = append(missing, r)
			}
		}
	}
	return missing
}

func (t *taskRunner) selectManifests(names []string) []string {
	var manifests []string
	for _, name := range names {
		if t.isManifest(path.Base(name)) {
			manifests = append(manifests, name)
		}
	}
	return manifests
}

// reportTasks returns findings for the missing tasks that were in their baseline, or that their document asserts.
func (l *linter) reportTasks(ctx context.Context, missing []*reference) []Finding {
	manifests := map[string]manifest{}
	readManifest := func(runner *taskRunner, objectName string) manifest {
		if _, isCached := manifests[objectName]; !isCached {
			content, _ := l.tree.readObject(ctx, objectName) // a missing version defines no task
			manifests[objectName] = runner.parseManifest(content)
		}
		return manifests[objectName]
	}

	var findings []Finding
	for _, r := range missing {
		candidates := r.runner.selectManifests(r.baseline.changed.files)
		index := slices.IndexFunc(candidates, func(name string) bool {
			return readManifest(r.runner, r.baseline.changed.entries[name].blobID).defines(r.target)
		})

		problem := "is not a " + r.runner.noun
		switch {
		case index >= 0 && !r.isExemptAfterRemoval():
			removed := l.findTaskRemoval(ctx, r, candidates[index], readManifest)
			findings = append(findings, r.newFinding(r.runner.rule, problem, removed))
		case !l.history.isChangeOnly && r.isAsserted():
			findings = append(findings, r.newFinding(r.runner.rule, problem, removal{}))
		}
	}
	return findings
}

// findTaskRemoval returns the commit that removed the task from the manifest at manifestPath, and its new name.
func (l *linter) findTaskRemoval(
	ctx context.Context, r *reference, manifestPath string, readManifest func(*taskRunner, string) manifest,
) removal {
	content, _ := l.tree.readFile(ctx, manifestPath) // a deleted manifest defines no task
	current := r.runner.parseManifest(content)
	if committed := readManifest(r.runner, l.history.head+":"+manifestPath); committed.defines(r.target) {
		return removal{replacement: findRenamedTask(r.target, committed, current)}
	}

	revisions := r.baseline.commit + ".." + l.history.head
	commits := l.history.runGit(ctx, "", "rev-list", "--no-merges", revisions, "--", manifestPath)
	for commit := range strings.FieldsSeq(commits) {
		before := readManifest(r.runner, commit+"^:"+manifestPath)
		after := readManifest(r.runner, commit+":"+manifestPath)
		if !before.defines(r.target) || after.defines(r.target) {
			continue
		}

		removed := removal{commit: commit}
		if name := findRenamedTask(r.target, before, after); name != "" && current.defines(name) {
			removed.replacement = name
		}
		return removed
	}
	return removal{}
}

// findRenamedTask returns the only task that is new in after and has the body that name had in before, or "".
func findRenamedTask(name string, before, after manifest) string {
	var matches []string
	for candidate, body := range after.bodies {
		if body != "" && body == before.bodies[name] && !before.defines(candidate) {
			matches = append(matches, candidate)
		}
	}
	if len(matches) != 1 || !getTaskNamePattern().MatchString(matches[0]) {
		return ""
	}
	return matches[0]
}
