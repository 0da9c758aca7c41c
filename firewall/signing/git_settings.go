package signing

import (
	"context"
	"strings"
	"sync"

	"dent8/gitstore"
)

// gitSettings implements [key.GitSettings]. It runs git once for each value, when a key first needs it.
type gitSettings struct {
	repo    *gitstore.Repo
	outputs sync.Map
}

func (g *gitSettings) ReadValue(name string) string { return g.readOutput("config", "--get", name) }

func (g *gitSettings) ReadPath(name string) string {
	return g.readOutput("config", "--type=path", "--get", name)
}

func (g *gitSettings) ReadCommitter() string {
	ident := g.readOutput("var", "GIT_COMMITTER_IDENT")
	return ident[:strings.LastIndexByte(ident, '>')+1]
}

func (g *gitSettings) Directory() string {
	if g.repo.WorkTree == "" {
		return g.repo.GitDir
	}
	return g.repo.WorkTree
}

func (g *gitSettings) readOutput(args ...string) string {
	cacheKey := strings.Join(args, " ")
	if output, isCached := g.outputs.Load(cacheKey); isCached {
		return output.(string)
	}

	stdout, _ := g.repo.Output(context.Background(), args...) // git fails if the value is not set
	output := strings.TrimSpace(stdout)
	g.outputs.Store(cacheKey, output)
	return output
}
