package lint

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dent8/internal/fsutil"
)

// A taskRunner is a program that runs the named tasks of a manifest.
type taskRunner struct {
	rule string
	// noun is the runner's term for a task.
	noun          string
	isManifest    func(baseName string) bool
	parseManifest func(content []byte) manifest
}

// A manifest is a package.json, a Makefile or a justfile.
type manifest struct {
	// bodies maps each task name to its commands.
	bodies map[string]string
	// patterns match the names of tasks that are computed, in the syntax of [path.Match].
	patterns []string
	// isOpen is true if the manifest may define tasks that parsing cannot find.
	isOpen bool
}

var (
	scriptRunner = &taskRunner{
		rule: RuleMissingScript, noun: "package script", isManifest: isPackageFile, parseManifest: parsePackageFile,
	}
	makeRunner = &taskRunner{
		rule: RuleMissingTarget, noun: "Make target", isManifest: isMakefile, parseManifest: parseMakefile,
	}
	justRunner = &taskRunner{
		rule: RuleMissingRecipe, noun: "just recipe", isManifest: isJustfile, parseManifest: parseJustfile,
	}
)

func (m manifest) defines(name string) bool {
	_, isDefined := m.bodies[name]
	return isDefined || slices.ContainsFunc(m.patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // an invalid pattern matches nothing
		return matches
	})
}

func isPackageFile(baseName string) bool {
	return baseName == "package.json"
}

func parsePackageFile(content []byte) manifest {
	var parsed struct {
		Scripts map[string]any `json:"scripts"`
	}
	err := json.UnmarshalRead(fsutil.NewTextReader(bytes.NewReader(content)), &parsed, jsontext.AllowDuplicateNames(true))

	result := manifest{bodies: map[string]string{}, isOpen: err != nil}
	for name, body := range parsed.Scripts {
		result.bodies[name], _ = body.(string)
	}
	return result
}

func isMakefile(baseName string) bool {
	name := strings.ToLower(baseName)
	return strings.HasPrefix(name, "makefile") || name == "gnumakefile" || name == "cmakelists.txt" ||
		path.Ext(name) == ".mk" || path.Ext(name) == ".make"
}

var getMakeWildcardPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$[({][^:]*[)}]|%`)
})

func parseMakefile(content []byte) manifest {
	isGenerator := bytes.Contains(content, []byte("cmake_minimum_required")) ||
		bytes.Contains(content, []byte("_SOURCES"))
	result := manifest{bodies: map[string]string{}, isOpen: isGenerator}

	var targets []string
	for line := range strings.Lines(normalizeManifest(content)) {
		if strings.HasPrefix(line, "\t") {
			for _, target := range targets {
				result.bodies[target] += line
			}
			continue
		}

		line, _, _ = strings.Cut(strings.TrimSpace(line), "#")
		directive, _, _ := strings.Cut(strings.TrimPrefix(line, "-"), " ")
		if directive == "include" || strings.Contains(line, "$(eval") || strings.HasPrefix(line, ".DEFAULT:") {
			result.isOpen = true
		}
		names, prerequisites, isRule := strings.Cut(line, ":")
		if !isRule || strings.Contains(names, "=") || strings.HasPrefix(strings.TrimLeft(prerequisites, ":"), "=") {
			continue
		}

		targets = strings.Fields(getMakeWildcardPattern().ReplaceAllString(names, "*"))
		for _, target := range targets {
			switch {
			case target == "*": // $(NAMES) or a rule for every target
				result.isOpen = true
			case strings.Contains(target, "*"):
				result.patterns = append(result.patterns, target)
			default:
				result.bodies[target] += strings.TrimSpace(prerequisites)
			}
		}
	}
	return result
}

func isJustfile(baseName string) bool {
	extension := strings.ToLower(path.Ext("." + baseName))
	return extension == ".justfile" || extension == ".just"
}

var getRecipePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:alias\s+([\w-]+)\s*:=|mod\??\s+([\w-]+)|@?([\w-]+)(?:\s[^:]*)?:(?:[^=]|$))`)
})

func parseJustfile(content []byte) manifest {
	result := manifest{bodies: map[string]string{}}
	recipe := ""
	for line := range strings.Lines(normalizeManifest(content)) {
		match := getRecipePattern().FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "import"):
			result.isOpen = true
		case match != nil && match[2] != "":
			result.patterns = append(result.patterns, match[2], match[2]+"::*")
		case match != nil:
			recipe = match[1] + match[3]
			result.bodies[recipe] = ""
		case recipe != "" && strings.ContainsAny(line[:1], " \t"):
			result.bodies[recipe] += line
		}
	}
	return result
}

// normalizeManifest removes a byte order mark, carriage returns and line continuations.
func normalizeManifest(content []byte) string {
	return strings.NewReplacer("\ufeff", "", "\\\r\n", " ", "\\\n", " ", "\r", "").Replace(string(content))
}
