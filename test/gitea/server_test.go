//go:build unix

// Package gitea tests forks, permissions and branch protection against a Gitea server on loopback.
package gitea

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

const (
	password     = "test-only-password"
	startTimeout = 3 * time.Minute
	// unprivilegedID is the user and group that the server runs as under root, because Gitea refuses to run as root.
	unprivilegedID = 65534
)

// configTemplate takes the data directory and the port. It disables every feature that contacts another host.
const configTemplate = `WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
`

// A server is a Gitea process that ends with the test.
type server struct {
	t         *testing.T
	directory string
	address   string
}

// startServer starts a server with the administrator named owner.
func startServer(t *testing.T) *server {
	testrepo.RequireProgram(t, "gitea")
	directory, err := os.MkdirTemp("", "gitea") // the parent of t.TempDir is closed to other users
	testrepo.RequireNoError(t, err)
	t.Cleanup(func() { testrepo.RequireNoError(t, os.RemoveAll(directory)) })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testrepo.RequireNoError(t, err)
	s := &server{t: t, directory: directory, address: listener.Addr().String()}
	s.writeFiles(listener.Addr().(*net.TCPAddr).Port)

	s.runCommand("migrate")
	s.runCommand("admin", "user", "create", "--admin", "--username", "owner", "--password", password,
		"--email", "owner@example.test", "--must-change-password=false")

	testrepo.RequireNoError(t, listener.Close())
	web := s.newCommand("web")
	testrepo.RequireNoError(t, web.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-web.Process.Pid, syscall.SIGKILL)
		_ = web.Wait()
	})
	s.waitUntilListening()
	return s
}

// writeFiles writes the config, and a copy of the binary, whose own directory may be closed to the server's user.
func (s *server) writeFiles(port int) {
	binaryPath, err := exec.LookPath("gitea")
	testrepo.RequireNoError(s.t, err)
	testrepo.RequireNoError(s.t, exec.Command("cp", binaryPath, filepath.Join(s.directory, "gitea")).Run())

	configPath := filepath.Join(s.directory, "app.ini")
	testrepo.RequireNoError(s.t, os.WriteFile(configPath, fmt.Appendf(nil, configTemplate, s.directory, port), 0o600))
	if os.Getuid() == 0 {
		for _, path := range []string{s.directory, configPath} {
			testrepo.RequireNoError(s.t, os.Chown(path, unprivilegedID, unprivilegedID))
		}
	}
}

func (s *server) newCommand(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.directory, "gitea"), append([]string{"-c", "app.ini"}, args...)...)
	command.Dir = s.directory
	command.Env = []string{"HOME=" + s.directory, "USER=gitea", "PATH=" + os.Getenv("PATH")}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Getuid() == 0 {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: unprivilegedID, Gid: unprivilegedID}
	}
	return command
}

func (s *server) runCommand(args ...string) {
	if output, err := s.newCommand(args...).CombinedOutput(); err != nil {
		s.t.Fatalf("gitea %s: %v\n%s", args[0], err, output)
	}
}

func (s *server) waitUntilListening() {
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if connection, err := net.Dial("tcp", s.address); err == nil {
			testrepo.RequireNoError(s.t, connection.Close())
			return
		}
	}
	s.t.Fatalf("Gitea did not listen on %s within %v", s.address, startTimeout)
}

// callAPI sends fields as JSON, authenticated as user, and fails the test unless the call succeeds.
func (s *server) callAPI(t *testing.T, user, method, path string, fields map[string]any) {
	t.Helper()
	body, err := json.Marshal(fields)
	testrepo.RequireNoError(t, err)
	url := s.formatURL(user, "api/v1/"+path)
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	testrepo.RequireNoError(t, err)
	request.Header.Set("Content-Type", "application/json")

	response, err := http.DefaultClient.Do(request)
	testrepo.RequireNoError(t, err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		message, _ := io.ReadAll(response.Body)
		t.Fatalf("%s %s: %s: %s", method, path, response.Status, message)
	}
}

func (s *server) formatURL(user, path string) string {
	return "http://" + user + ":" + password + "@" + s.address + "/" + path
}

func (s *server) cloneRepo(t *testing.T, user, repoPath string) *testrepo.Dir {
	clone := testrepo.New(t)
	clone.Git("clone", "-q", s.formatURL(user, repoPath), ".")
	return clone
}
