package config

import (
	"os"
	"testing"

	"dent8/internal/testrepo"
)

func TestScannerIDIsUniquePerConfigFile(t *testing.T) {
	const content = "[scanner]\ncommand = [\"./scan.sh\"]\n"
	directory := testrepo.New(t)
	loadID := func(path string) string {
		scanner, err := LoadScanner(path, directory.Path, directory.Env)
		testrepo.RequireNoError(t, err)
		return scanner.ID()
	}

	userID := loadID(directory.Write("user/config.toml", content))
	if cloneID := loadID(directory.Write("clone/config.toml", content)); cloneID == userID {
		t.Errorf("two config files have the same scanner ID %s", userID)
	}

	testrepo.RequireNoError(t, os.Symlink("user", directory.Join("link")))
	if linkedID := loadID(directory.Join("link/config.toml")); linkedID != userID {
		t.Errorf("ID through a symbolic link = %s, expected %s", linkedID, userID)
	}
}
