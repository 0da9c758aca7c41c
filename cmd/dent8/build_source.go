package main

import (
	"runtime/debug"

	"dent8/hooks/ci"
)

// sourceURL is the git URL of the source of this binary. The Makefile sets it with -ldflags, if it is known.
var sourceURL string

// getBuildSource returns the repository and the commit that this binary was built from. It omits what is unknown, and
// a commit without its repository.
func getBuildSource() ci.Source {
	source := ci.Source{URL: sourceURL}
	info, hasInfo := debug.ReadBuildInfo()
	if !hasInfo || sourceURL == "" || source.Validate() != nil {
		return ci.Source{}
	}

	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			source.Ref = setting.Value
		}
	}
	return source
}
