// Package hosts_test runs dent8 under real agent hosts, and asserts on the requests that reach a scripted mock model.
//
// The hosts are those of testdata/npm, installed in the directory that DENT8_TEST_HOSTS specifies. Each process runs
// headless in new network and PID namespaces with only loopback, an empty environment, a scratch HOME and a dummy key.
package hosts_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"testing"

	"dent8/internal/testrepo"
)

const (
	// superviseArgument makes the test binary call supervise instead of running the tests.
	superviseArgument = "-supervise"
	// modelAddress is always free, because each host has its own network namespace.
	modelAddress = "127.0.0.1:8080"
	modelURL     = "http://" + modelAddress
)

func TestMain(m *testing.M) {
	if len(os.Args) > 4 && os.Args[1] == superviseArgument {
		if err := supervise(os.Args[2], os.Args[3], os.Args[4:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}

	if os.Getenv(hostsVariable) == "" {
		m.Run() // every test is skipped, so dent8 is not built
		return
	}
	testrepo.Main(m)
}

// supervise runs the command argv, and forwards modelAddress to the mock model at socketPath. It is PID 1 of the
// namespaces, so no process of the host outlives it.
func supervise(ipProgram, socketPath string, argv []string) error {
	if output, err := exec.Command(ipProgram, "link", "set", "lo", "up").CombinedOutput(); err != nil {
		return fmt.Errorf("enable the loopback interface: %w: %s", err, output)
	}
	listener, err := net.Listen("tcp", modelAddress)
	if err != nil {
		return err
	}

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: modelAddress})
	proxy.Transport = &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socketPath) },
	}
	go func() { _ = http.Serve(listener, proxy) }() // serves until the process exits

	host := exec.Command(argv[0], argv[1:]...)
	host.Stdout = os.Stdout
	host.Stderr = os.Stderr
	return host.Run()
}
