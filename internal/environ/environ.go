// Package environ represents a process environment as a value, so that no other package reads the real environment
// and tests can run in parallel.
package environ

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// An Env is a list of NAME=value entries, as [os.Environ] returns. The last entry for a name takes precedence.
type Env []string

// Get returns the value of the variable name. It returns "" for both an empty and an unset variable.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if definesVariable(entry, name) {
			return entry[len(name)+1:]
		}
	}
	return ""
}

// With returns a copy of e in which the given NAME=value entries take precedence.
func (e Env) With(entries ...string) Env { return slices.Concat(e, entries) }

// Without returns a copy of e without the named variables. The result is never nil, because os/exec replaces a nil
// environment with that of the process.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(append(Env{}, e...), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return definesVariable(entry, name) })
	})
}

// definesVariable reports whether entry assigns the variable name. Names are case-insensitive on Windows.
func definesVariable(entry, name string) bool {
	if len(entry) <= len(name) || entry[len(name)] != '=' {
		return false
	}

	entryName := entry[:len(name)]
	if runtime.GOOS == "windows" {
		return strings.EqualFold(entryName, name)
	}
	return entryName == name
}

// Home returns the user's home directory, or "" if the environment specifies none.
func (e Env) Home() string {
	if home := e.Get("HOME"); home != "" {
		return home
	}
	return e.Get("USERPROFILE")
}

// ConfigDir returns the directory of the user's keys and config, or "" if the environment specifies none.
func (e Env) ConfigDir() string {
	if configHome := e.Get("XDG_CONFIG_HOME"); filepath.IsAbs(configHome) {
		return filepath.Join(configHome, "dent8")
	}
	if home := e.Home(); home != "" {
		return filepath.Join(home, ".config", "dent8")
	}
	return ""
}
