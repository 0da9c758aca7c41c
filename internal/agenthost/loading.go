package agenthost

import (
	"path"
	"slices"
	"strings"
)

// Loading specifies the instruction files that a host adds to a session by itself, with its default settings.
//
// A pattern is a path relative to each directory that the host searches. It may contain one "*", which also matches
// slashes.
type Loading struct {
	// Patterns are loaded at the start, from each directory between the repository root and the working directory.
	Patterns []string
	// OnlyFirstPerDirectory is true if a file hides the files of all later Patterns in its directory.
	OnlyFirstPerDirectory bool
	// FallbackPatterns are loaded like Patterns if none of those directories has a file that a literal pattern names.
	FallbackPatterns []string
	// OnDemandPatterns are loaded from any directory once the agent uses a file to which they apply.
	OnDemandPatterns []string
	// FollowsImports is true if the host also loads the targets of @ imports.
	FollowsImports bool
	// NonImportingPatterns are the files in which the host ignores imports although FollowsImports is true.
	NonImportingPatterns []string
	// MaxTotalBytes, unless it is 0, is the size after which the host discards the rest of the files of Patterns.
	MaxTotalBytes int
}

// An Origin is an instruction file that contains or imports a rule.
type Origin struct {
	// File is relative to the repository root. It is the name that the host opens, which may be a symbolic link.
	File       string `json:"file"`
	IsImported bool   `json:"is_imported,omitzero"`
	// HasGlobs is true if the front matter of File restricts it to some paths, so that no host loads it at the start.
	HasGlobs bool `json:"has_globs,omitzero"`
	// EndOffset is the byte offset of the end of the rule in File. It is 0 if IsImported is true.
	EndOffset int `json:"end_offset,omitzero"`
}

// A LoadTime is the time at which a host loads a rule by itself.
type LoadTime int

// The load times, in ascending order of certainty that the agent has the rule.
const (
	NeverLoaded LoadTime = iota
	LoadedOnDemand
	LoadedAtStart
)

// A Session evaluates a [Loading] for one working directory.
type Session struct {
	loading Loading
	// prefixes are the directories from the root, which is "", to the working directory. The others end with a slash.
	prefixes    []string
	getFileSize func(name string) int
	fileSizes   map[string]int
}

// NewSession returns the session of h in workingDirectory, which is a slash-separated path from the repository root.
// getFileSize returns the size of the file at such a path in the work tree, or -1 if there is none.
func (h *Host) NewSession(workingDirectory string, getFileSize func(name string) int) *Session {
	prefixes := []string{""}
	for component := range strings.SplitSeq(path.Clean(workingDirectory), "/") {
		if component != "." {
			prefixes = append(prefixes, prefixes[len(prefixes)-1]+component+"/")
		}
	}
	return &Session{
		loading:     h.Instructions.Loading,
		prefixes:    prefixes,
		getFileSize: getFileSize,
		fileSizes:   map[string]int{},
	}
}

// GetLoadTime returns the earliest time at which the host loads a rule that has the given origins.
func (s *Session) GetLoadTime(origins []Origin) LoadTime {
	loadTime := NeverLoaded
	for _, origin := range origins {
		followsImports := s.loading.FollowsImports && !matchesAtAnyDepth(s.loading.NonImportingPatterns, origin.File)
		if origin.IsImported && !followsImports {
			continue
		}

		if !origin.HasGlobs && s.isLoadedAtStart(origin) && s.hasFile(origin.File) {
			return LoadedAtStart
		}
		if matchesAtAnyDepth(s.loading.OnDemandPatterns, origin.File) && s.hasFile(origin.File) {
			loadTime = LoadedOnDemand
		}
	}
	return loadTime
}

func (s *Session) isLoadedAtStart(origin Origin) bool {
	for depth, prefix := range s.prefixes {
		name, isInDirectory := strings.CutPrefix(origin.File, prefix)
		if !isInDirectory {
			return false
		}

		if matchesPattern(s.loading.FallbackPatterns, name) {
			return !slices.ContainsFunc(s.prefixes, func(prefix string) bool { return s.findFirstFile(prefix) != "" })
		}
		if matchesPattern(s.loading.Patterns, name) {
			isHidden := s.loading.OnlyFirstPerDirectory && s.findFirstFile(prefix) != origin.File
			return !isHidden && s.isWithinSizeLimit(s.prefixes[:depth], origin.EndOffset)
		}
	}
	return false
}

// isWithinSizeLimit reports whether the host keeps the first size bytes of a file after those in parentPrefixes.
func (s *Session) isWithinSizeLimit(parentPrefixes []string, size int) bool {
	if s.loading.MaxTotalBytes == 0 {
		return true
	}

	for _, prefix := range parentPrefixes {
		if name := s.findFirstFile(prefix); name != "" {
			size += s.fileSizes[name]
		}
	}
	return size <= s.loading.MaxTotalBytes
}

// matchesAtAnyDepth reports whether any of patterns matches name, relative to any of its parent directories.
func matchesAtAnyDepth(patterns []string, name string) bool {
	for isRemaining := true; isRemaining; _, name, isRemaining = strings.Cut(name, "/") {
		if matchesPattern(patterns, name) {
			return true
		}
	}
	return false
}

// findFirstFile returns the path of the first file in the directory prefix that a literal pattern names, or "".
func (s *Session) findFirstFile(prefix string) string {
	for _, pattern := range s.loading.Patterns {
		if !strings.Contains(pattern, "*") && s.hasFile(prefix+pattern) {
			return prefix + pattern
		}
	}
	return ""
}

func (s *Session) hasFile(name string) bool {
	size, isKnown := s.fileSizes[name]
	if !isKnown {
		size = s.getFileSize(name)
		s.fileSizes[name] = size
	}
	return size >= 0
}

// matchesPattern reports whether any of patterns matches name.
func matchesPattern(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, suffix, hasWildcard := strings.Cut(pattern, "*")
		return name == pattern || hasWildcard && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
	})
}

// FindByEnvironment returns the supported host whose agent or hook started the process with the environment that getenv
// reads. It returns nil if there is none, or several, as when one agent has started another.
func FindByEnvironment(getenv func(name string) string) *Host {
	isSet := func(name string) bool { return getenv(name) != "" }

	var found *Host
	for _, host := range supportedHosts {
		if !slices.ContainsFunc(slices.Concat(host.Environment.ShellVariables, host.Environment.HookVariables), isSet) {
			continue
		}
		if found != nil {
			return nil
		}
		found = host
	}
	return found
}

// FindByClientName returns the supported host whose MCP client has the given name, such as "codex-mcp-client", or nil.
func FindByClientName(clientName string) *Host {
	for _, host := range supportedHosts {
		if strings.Contains(strings.ToLower(clientName), host.Name) {
			return host
		}
	}
	return nil
}
