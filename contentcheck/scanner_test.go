package contentcheck

import (
	"slices"
	"testing"
	"time"

	"dent8/internal/environ"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func TestFromEnvWithoutCommand(t *testing.T) {
	for _, env := range []environ.Env{nil, {envCommand + "= ", envTimeout + "=soon"}} {
		if scanner, err := FromEnv(env); scanner != nil || err != nil {
			t.Errorf("FromEnv(%v) = %v, %v, expected nil, nil", env, scanner, err)
		}
	}
}

func TestFromEnvSplitsCommand(t *testing.T) {
	scanner, err := FromEnv(environ.Env{envCommand + "= scan  --policy\tstrict"})
	testrepo.RequireNoError(t, err)

	hasDefaults := scanner.Timeout == DefaultTimeout && !scanner.FailOpen
	if !slices.Equal(scanner.Argv, []string{"scan", "--policy", "strict"}) || !hasDefaults {
		t.Errorf("scanner = %+v, expected three arguments and default options", scanner)
	}
}

func TestFromEnvParsesArgvAndOptions(t *testing.T) {
	env := environ.Env{envArgv + `=["scan", "--policy strict"]`, envTimeout + "=250", envFailOpen + "=True"}
	scanner, err := FromEnv(env)
	testrepo.RequireNoError(t, err)

	if scanner.Argv[1] != "--policy strict" || scanner.Timeout != 250*time.Millisecond || !scanner.FailOpen {
		t.Errorf("FromEnv(%v) = %+v", env, scanner)
	}
}

func TestFromEnvRejectsInvalidVariables(t *testing.T) {
	for name, values := range map[string][]string{
		envTimeout:  {"0", "-1", "5s", "99999999999999999999"},
		envFailOpen: {"maybe"},
		envArgv:     {"scan", "[]", "null", `[""]`, "[1]"},
		envCommand:  {"second"},
	} {
		for _, value := range values {
			_, err := FromEnv(environ.Env{envArgv + `=["scan"]`, name + "=" + value})
			if !errcode.Is(err, errcode.InvalidArgument) {
				t.Errorf("%s=%s: error = %v, expected code %s", name, value, err, errcode.InvalidArgument)
			}
		}
	}
}

func TestListIDs(t *testing.T) {
	argv := []string{"sh", "scan.sh"}
	scanners := []*Scanner{
		{Argv: []string{"sh scan.sh"}},
		{Argv: argv},
		{Argv: argv, ConfigPath: "/user/config.toml"},
		{Argv: argv, ConfigPath: "/clone/config.toml"},
		{Argv: argv[1:], ConfigPath: argv[0]},
	}
	ids := ListIDs(scanners)
	if distinct := slices.Compact(slices.Sorted(slices.Values(ids))); len(distinct) != len(scanners) {
		t.Errorf("IDs = %q, expected all to differ", ids)
	}

	plain := ListIDs([]*Scanner{{Argv: argv}})
	configured := ListIDs([]*Scanner{{Argv: argv, ConfigPath: "/a", Dir: "/b", Timeout: time.Minute, FailOpen: true}})
	if !slices.Equal(plain, configured) {
		t.Errorf("the ID of a single scanner depends on more than Argv: %q and %q", plain, configured)
	}
}
