// Package contentcheck checks the content of a fact, independently of its author. It runs the user's scanner
// ([Scanner]) and implements the credential guard ([FindCredential]).
//
// A scan ends within its timeout, and only a well-formed verdict from a scanner that exited with status 0 allows a
// fact. What a scan detects depends on the scanner. The guard detects known token formats and named secrets only.
package contentcheck

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"dent8/internal/environ"
	"dent8/internal/errcode"
)

// DefaultTimeout is the default time limit for scanning one fact.
const DefaultTimeout = 5 * time.Second

const (
	envCommand  = "DENT8_CONTENT_CHECK"
	envArgv     = envCommand + "_ARGV"
	envTimeout  = envCommand + "_TIMEOUT_MS"
	envFailOpen = envCommand + "_FAIL_OPEN"
)

// A Scanner is a command that implements the protocol in docs/scanners.md. It is safe for concurrent use.
type Scanner struct {
	// Argv is the program and its arguments. They are not interpreted by a shell.
	Argv []string
	// Timeout is the time limit for one fact. Zero means [DefaultTimeout].
	Timeout time.Duration
	// FailOpen makes a scanner failure taint the fact instead of rejecting it.
	FailOpen bool
	// Dir is the command's working directory.
	Dir string
	// Env is the command's complete environment.
	Env environ.Env
	// ConfigPath is the config file that defines the scanner, or "" if the environment defines it.
	ConfigPath string
	// OnFailure, if set, receives the result of each scan that returned no verdict. It may be called concurrently.
	OnFailure func(Result)
}

// FromEnv returns the scanner that env configures, or nil if it configures none. An invalid variable results in an
// error with code [errcode.InvalidArgument].
func FromEnv(env environ.Env) (*Scanner, error) {
	argv, err := parseArgv(env)
	if err != nil || len(argv) == 0 {
		return nil, err
	}
	timeout, err := parseTimeout(strings.TrimSpace(env.Get(envTimeout)))
	if err != nil {
		return nil, err
	}
	failOpen, err := parseFailOpen(strings.TrimSpace(env.Get(envFailOpen)))
	if err != nil {
		return nil, err
	}
	return &Scanner{Argv: argv, Timeout: timeout, FailOpen: failOpen, Env: env}, nil
}

// parseArgv returns the configured command. Its errors omit the command, whose arguments may contain a token.
func parseArgv(env environ.Env) ([]string, error) {
	argv := strings.Fields(env.Get(envCommand))
	argvJSON := strings.TrimSpace(env.Get(envArgv))
	if argvJSON == "" {
		return argv, nil
	}
	if len(argv) > 0 {
		return nil, errcode.Errorf(errcode.InvalidArgument, "both %s and %s are set", envCommand, envArgv).
			WithHint("unset one of them")
	}

	err := json.Unmarshal([]byte(argvJSON), &argv)
	if err != nil || len(argv) == 0 || argv[0] == "" {
		return nil, errcode.Errorf(errcode.InvalidArgument, "%s is not a JSON array of a program and its arguments", envArgv).
			WithHint(`write it like ["/opt/my scanner/check", "--strict"]`)
	}
	return argv, nil
}

func parseTimeout(text string) (time.Duration, error) {
	if text == "" {
		return DefaultTimeout, nil
	}

	milliseconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil || milliseconds == 0 {
		return 0, errcode.Errorf(errcode.InvalidArgument,
			"%s is %q, not a positive number of milliseconds", envTimeout, text).
			WithHint("the default is %d", DefaultTimeout.Milliseconds())
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}

func parseFailOpen(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "1", "true", "yes", "on":
		return true, nil
	case "", "0", "false", "no", "off":
		return false, nil
	}
	return false, errcode.Errorf(errcode.InvalidArgument, "%s is %q, not true or false", envFailOpen, text)
}

// ListIDs returns, for each of scanners, the key under which a clone caches its verdicts. A key depends on Argv. If
// several scanners have the same Argv it also depends on ConfigPath, because a relative command in two config files
// denotes two programs. It never depends on Dir, which varies with the work tree in which dent8 runs.
func ListIDs(scanners []*Scanner) []string {
	ids := make([]string, len(scanners))
	for i, scanner := range scanners {
		isAmbiguous := slices.ContainsFunc(scanners, func(other *Scanner) bool {
			return other.ConfigPath != scanner.ConfigPath && slices.Equal(other.Argv, scanner.Argv)
		})
		if isAmbiguous {
			ids[i] = scanner.ID()
		} else {
			ids[i] = hashFields(scanner.Argv)
		}
	}
	return ids
}

// ID returns a digest of the scanner's command and of the config file that specifies it.
func (s *Scanner) ID() string { return hashFields(append([]string{"", s.ConfigPath}, s.Argv...)) }

func hashFields(fields []string) string {
	sum := sha256.Sum256([]byte(strings.Join(fields, "\x00")))
	return hex.EncodeToString(sum[:8])
}
