package environ

import (
	"path/filepath"
	"testing"
)

func TestLastEntryTakesPrecedence(t *testing.T) {
	original := Env{"NAME=first", "NAME_SUFFIX=other"}
	extended := original.With("NAME=a=b")

	for _, test := range []struct {
		env      Env
		expected string
	}{
		{original, "first"},
		{extended, "a=b"},
		{extended.With("NAME="), ""},
		{extended.Without("NAME"), ""},
	} {
		if actual := test.env.Get("NAME"); actual != test.expected {
			t.Errorf("Get(NAME) in %q = %q, expected %q", test.env, actual, test.expected)
		}
	}
}

func TestConfigDir(t *testing.T) {
	directory := t.TempDir()
	defaultPath := filepath.Join(directory, ".config", "dent8")

	for _, test := range []struct {
		env      Env
		expected string
	}{
		{nil, ""},
		{Env{"USERPROFILE=" + directory}, defaultPath},
		{Env{"HOME=" + directory, "XDG_CONFIG_HOME=relative"}, defaultPath},
		{Env{"HOME=" + directory, "XDG_CONFIG_HOME=" + directory}, filepath.Join(directory, "dent8")},
	} {
		if actual := test.env.ConfigDir(); actual != test.expected {
			t.Errorf("ConfigDir in %q = %q, expected %q", test.env, actual, test.expected)
		}
	}
}
