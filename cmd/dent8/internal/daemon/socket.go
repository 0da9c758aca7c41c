package daemon

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"dent8/firewall"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// SocketVar is the environment variable that specifies the socket. If it is set, the CLI writes through the daemon.
const SocketVar = "DENT8_DAEMON_SOCKET"

// maxSocketPathBytes is the longest socket path that both Linux and macOS accept.
const maxSocketPathBytes = 103

// ResolveSocketPath returns the absolute form of requestedPath, or the repository's default path if that is "".
func ResolveSocketPath(fw *firewall.Firewall, requestedPath string) (string, error) {
	socketPath := fw.Workspace.ResolvePath(requestedPath)
	if socketPath == "" {
		return getDefaultSocketPath(fw.Workspace.Repo), nil
	}

	if len(socketPath) > maxSocketPathBytes {
		const format = "the socket path has %d bytes, which exceeds the system's limit of %d"
		return "", errcode.Errorf(errcode.LimitExceeded, format, len(socketPath), maxSocketPathBytes).
			WithHint("choose a shorter path")
	}
	return socketPath, nil
}

// getDefaultSocketPath returns a path in the git directory, which a sandbox can read but not modify. If that is too
// long, it returns a path under /tmp. It does not use TMPDIR, because sandboxes change that.
func getDefaultSocketPath(repo *gitstore.Repo) string {
	socketPath := state.ForRepo(repo).Path("daemon/socket")
	if len(socketPath) <= maxSocketPathBytes {
		return socketPath
	}

	digest := sha256.Sum256([]byte(repo.CommonDir))
	return fmt.Sprintf("/tmp/dent8-%d/%x", os.Getuid(), digest[:8])
}

// listenExclusively listens on socketPath. The returned lock excludes other daemons until the caller unlocks it.
func listenExclusively(socketPath string) (net.Listener, *fsutil.FileLock, error) {
	directory := filepath.Dir(socketPath)
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, nil, err
	}
	if err := checkPrivateDirectory(directory); err != nil {
		return nil, nil, err
	}

	lock, err := fsutil.Lock(socketPath+".lock", true, 0)
	if errors.Is(err, fsutil.ErrBusy) {
		return nil, nil, newSocketInUseError(socketPath)
	}
	if err != nil {
		return nil, nil, err
	}

	if err := removeStaleSocket(socketPath); err != nil {
		lock.Unlock()
		return nil, nil, err
	}
	listener, err := net.Listen("unix", socketPath)
	if err != nil {
		lock.Unlock()
		return nil, nil, err
	}
	return listener, lock, nil
}

// removeStaleSocket removes the socket of a terminated daemon. It returns an error if socketPath is any other file.
func removeStaleSocket(socketPath string) error {
	info, err := os.Lstat(socketPath)
	if err != nil {
		return nil // the file does not exist, or listening reports the error
	}
	if info.Mode().Type() != fs.ModeSocket {
		return errcode.Errorf(errcode.InvalidArgument, "%s exists and is not a socket", socketPath).
			WithHint("choose another path")
	}

	socket, err := net.Dial("unix", socketPath)
	if err == nil {
		socket.Close()
		return newSocketInUseError(socketPath)
	}
	return os.Remove(socketPath)
}

func newSocketInUseError(socketPath string) error {
	return errcode.Errorf(errcode.StoreUnavailable, "another process is listening on %s", socketPath).
		WithHint("see `dent8 daemon status`")
}

// checkPeerUser returns an error unless the other end of socket is a process with expectedUID.
func checkPeerUser(socket net.Conn, expectedUID int) error {
	rawConn, err := socket.(*net.UnixConn).SyscallConn()
	if err != nil {
		return err
	}

	var peerUID uint32
	var lookupErr error
	controlErr := rawConn.Control(func(fd uintptr) {
		peerUID, lookupErr = getPeerUID(int(fd))
	})
	if err := errors.Join(controlErr, lookupErr); err != nil {
		return err
	}

	if int(peerUID) != expectedUID {
		const format = "the other end of the socket belongs to user %d, not to user %d"
		return errcode.Errorf(errcode.IdentityRejected, format, peerUID, expectedUID).
			WithHint("run the daemon and its clients as one user")
	}
	return nil
}
