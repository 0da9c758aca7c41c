package config

import (
	"path/filepath"
	"time"

	"dent8/contentcheck"
	"dent8/internal/environ"
	"dent8/internal/primitive"
)

// localConfig is the per-user or per-clone config.toml.
type localConfig struct {
	Scanner *struct {
		Command  []string `toml:"command"`
		Timeout  string   `toml:"timeout"`
		FailOpen bool     `toml:"fail_open"`
	} `toml:"scanner"`
}

// LoadScanner returns the scanner that the per-user or per-clone config at path defines, or nil if there is none.
func LoadScanner(path, workingDirectory string, env environ.Env) (*contentcheck.Scanner, error) {
	const maxTimeoutMilliseconds = 1 << 40 // prevents an overflow of time.Duration

	var local localConfig
	data, err := readFile(path, maxFileBytes)
	if len(data) > 0 {
		err = decodeTOML(path, data, &local)
	}
	if err != nil || local.Scanner == nil {
		return nil, err
	}

	settings := local.Scanner
	if len(settings.Command) == 0 || settings.Command[0] == "" {
		return nil, newInvalidFileError(path, "[scanner] has no command").
			WithHint(`specify it as an array: command = ["my-scanner", "--strict"]`)
	}

	// The same file must have the same scanner ID through whichever symbolic link it is reached.
	configPath, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, newInvalidFileError(path, "resolve symbolic links: %w", err)
	}

	scanner := &contentcheck.Scanner{
		Argv:       settings.Command,
		Timeout:    contentcheck.DefaultTimeout,
		FailOpen:   settings.FailOpen,
		Dir:        workingDirectory,
		Env:        env,
		ConfigPath: configPath,
	}
	if settings.Timeout != "" {
		timeout, err := primitive.ParseDuration(settings.Timeout)
		if err != nil {
			return nil, newInvalidFileError(path, "timeout: %w", err)
		}
		scanner.Timeout = time.Duration(min(timeout, maxTimeoutMilliseconds)) * time.Millisecond
	}
	return scanner, nil
}
