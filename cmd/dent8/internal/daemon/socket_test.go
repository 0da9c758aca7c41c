//go:build linux

package daemon

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dent8/firewall"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func TestDefaultSocketPathIsShortAndUniqueForLongRepositoryPath(t *testing.T) {
	parent := testrepo.New(t)
	usedPaths := map[string]bool{}

	for _, letter := range []string{"a", "b"} {
		name := strings.Repeat(letter, maxSocketPathBytes)
		parent.Git("init", "-q", name)
		fw, err := firewall.Open(firewall.Options{Dir: parent.Join(name), Env: parent.Env})
		testrepo.RequireNoError(t, err)

		socketPath, err := ResolveSocketPath(fw, "")
		testrepo.RequireNoError(t, err)
		if len(socketPath) > maxSocketPathBytes || usedPaths[socketPath] {
			t.Errorf("got %s, expected a unique path of at most %d bytes", socketPath, maxSocketPathBytes)
		}
		usedPaths[socketPath] = true
	}
}

func TestCheckPeerUserAcceptsOnlyExpectedUser(t *testing.T) {
	listener, lock, err := listenExclusively(filepath.Join(t.TempDir(), "d", "s"))
	testrepo.RequireNoError(t, err)
	defer lock.Unlock()
	defer listener.Close()

	socket, err := net.Dial("unix", listener.Addr().String())
	testrepo.RequireNoError(t, err)
	defer socket.Close()

	if err := checkPeerUser(socket, os.Geteuid()); err != nil {
		t.Errorf("the current user was rejected: %v", err)
	}
	if err := checkPeerUser(socket, os.Geteuid()+1); !errcode.Is(err, errcode.IdentityRejected) {
		t.Errorf("got %v for another user, expected %s", err, errcode.IdentityRejected)
	}
}
