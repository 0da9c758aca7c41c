// Package dist_test installs dent8 by each supported method, and runs it outside the source tree.
package dist_test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// openSourceTree returns the root of dent8's source. It has the user's environment, so that builds use the Go caches.
func openSourceTree(t *testing.T) *testrepo.Dir {
	t.Helper()
	root, err := filepath.Abs("../..")
	testrepo.RequireNoError(t, err)
	return &testrepo.Dir{T: t, Path: root, Env: os.Environ()}
}

func runSmokeTest(t *testing.T, binaryPath string) {
	t.Helper()
	repo := testrepo.NewRepo(t)
	repo.Exec("", binaryPath, "init").RequireExitCode(0)
	repo.Exec("", binaryPath, "assert", "repo:app", "database", "postgres", "--as", "human").RequireExitCode(0)
	repo.Exec("", binaryPath, "supersede", "repo:app", "database", "mysql").RequireExitCode(1)
	repo.Exec("", binaryPath, "context", "-o", "json").RequireExitCode(0).AssertValues("facts.*.value.text", "postgres")
	repo.Exec("", binaryPath, "verify").RequireExitCode(0)
}

func assertStaticallyLinked(t *testing.T, binaryPath string) {
	t.Helper()
	binary, err := elf.Open(binaryPath)
	testrepo.RequireNoError(t, err)
	if binary.Section(".interp") != nil {
		t.Errorf("%s is dynamically linked", binaryPath)
	}
	testrepo.RequireNoError(t, binary.Close())
}

func TestArchiveAndDeb(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "sh", "tar", "gzip", "dpkg-deb")
	dist := testrepo.New(t)
	source := openSourceTree(t).With("VERSION=v9.8.7-rc.1", "DIST="+dist.Path)
	source.Run("", "sh", "scripts/dist.sh", "linux/"+runtime.GOARCH)
	archiveRoot := "dent8_9.8.7-rc.1_linux_" + runtime.GOARCH
	archiveName := archiveRoot + ".tar.gz"
	debName := "dent8_9.8.7-rc.1_" + runtime.GOARCH + ".deb"

	for _, name := range []string{archiveName, debName} {
		expectedLine := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(dist.Read(name))), name)
		if !strings.Contains(dist.Read("SHA256SUMS"), expectedLine) {
			t.Errorf("SHA256SUMS does not contain %q", expectedLine)
		}
	}

	dist.Exec("", "dpkg-deb", "--field", debName).AssertContains("Version: 9.8.7~rc.1", "Depends: git")
	debListing := dist.Exec("", "dpkg-deb", "--contents", debName).AssertNotContains("dent8-man.1")
	debListing.AssertContains("root/root", "man1/dent8.1.gz", "man1/dent8-native-scan.1.gz",
		"bash-completion/completions/dent8", "zsh/vendor-completions/_dent8", "vendor_completions.d/dent8.fish")
	archiveListing := dist.Exec("", "tar", "-tzf", archiveName)
	archiveListing.AssertContains("man/dent8-assert.1", "completions/dent8.bash", "docs/instruction-files.md")

	dist.Run("", "tar", "-xzf", archiveName)
	dist.Run("", "dpkg-deb", "--extract", debName, "root")
	for _, binaryPath := range []string{dist.Join(archiveRoot + "/dent8"), dist.Join("root/usr/bin/dent8")} {
		assertStaticallyLinked(t, binaryPath)
		if runtime.GOOS == "linux" {
			dist.Exec("", binaryPath, "--version").AssertContains("dent8 9.8.7-rc.1")
			runSmokeTest(t, binaryPath)
		}
	}

	t.Run("man pages", func(t *testing.T) {
		testrepo.RequireProgram(t, "groff")
		manDirectory := &testrepo.Dir{T: t, Path: dist.Join(archiveRoot + "/man"), Env: dist.Env}
		pages, err := filepath.Glob(manDirectory.Join("*.1"))
		testrepo.RequireNoError(t, err)

		groffArgs := append([]string{"-man", "-ww", "-Tascii", "-P-cbou"}, pages...)
		output := manDirectory.Exec("", "groff", groffArgs...).RequireExitCode(0)
		if output.Stderr != "" {
			t.Errorf("groff printed warnings:\n%s", output.Stderr)
		}
		output.AssertContains("dent8 export --target AGENTS.md", "--min-authority LEVEL",
			`echo '{"subject": "repo:app"`, "dent8-import(1)")
	})
}

func TestMakeInstallFromClone(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "make", "install")
	source := openSourceTree(t)
	if _, err := os.Stat(source.Join(".git")); err != nil {
		testrepo.Skip(t, "requires a git checkout of dent8")
	}

	prefix := t.TempDir()
	clone := &testrepo.Dir{T: t, Path: source.Clone("--depth=1").Path, Env: source.Env}
	clone.Run("", "make", "install", "PREFIX="+prefix)
	testrepo.RequireNoError(t, os.RemoveAll(clone.Path))

	runSmokeTest(t, filepath.Join(prefix, "bin", "dent8"))
}

func TestDistValidatesArgumentsBeforeBuilding(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "sh")
	outputDirectory := filepath.Join(t.TempDir(), "dist")
	source := openSourceTree(t).With("DIST=" + outputDirectory)

	source.Exec("", "sh", "scripts/dist.sh", "linux").RequireExitCode(2).AssertContains(`"linux"`)
	withInvalidVersion := source.With("VERSION=1.0 beta")
	withInvalidVersion.Exec("", "sh", "scripts/dist.sh", "darwin/arm64").RequireExitCode(2).AssertContains("1.0 beta")

	if _, err := os.Stat(outputDirectory); err == nil {
		t.Errorf("%s was created", outputDirectory)
	}
}
