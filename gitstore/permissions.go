package gitstore

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// A sharedMode is the parsed value of core.sharedRepository. The zero value changes no permissions.
type sharedMode struct {
	bits    fs.FileMode
	isExact bool // bits replace the permissions instead of being added to them
}

func (r *Repo) readSharedMode() sharedMode {
	const key = "core.sharedrepository"

	if runtime.GOOS == "windows" {
		return sharedMode{}
	}
	settings, isReliable := r.readLayoutSettings(r.CommonDir)
	if isReliable && !r.mayBeSetElsewhere(key) {
		return parseSharedMode(settings[key])
	}

	// A key without a value means true. Only --get-regexp distinguishes it from an empty value.
	entries, _ := r.Output(context.Background(), "config", "--get-regexp", `^core\.sharedrepository$`)
	lastEntry := entries[strings.LastIndexByte(entries, '\n')+1:]
	if lastEntry == key {
		return parseSharedMode("true")
	}
	_, value, _ := strings.Cut(lastEntry, " ")
	return parseSharedMode(value)
}

func parseSharedMode(value string) sharedMode {
	number, err := strconv.ParseUint(value, 8, 32)
	isNumber := err == nil
	switch {
	case value == "all", value == "world", value == "everybody", number == 2:
		return sharedMode{bits: 0o664}
	case isNumber && number > 2:
		return sharedMode{bits: fs.FileMode(number) & 0o666, isExact: true}
	case isNumber && number == 0, value == "umask", !isTrue(value):
		return sharedMode{}
	default:
		return sharedMode{bits: 0o660}
	}
}

// AdjustSharedMode returns perm adjusted for core.sharedRepository, as git adjusts it. For a directory, perm must
// include [fs.ModeDir].
func (r *Repo) AdjustSharedMode(perm fs.FileMode) fs.FileMode {
	shared := r.getSharedMode()
	bits := shared.bits
	if bits == 0 {
		return perm
	}

	if perm&0o200 == 0 {
		bits &^= 0o222 // a read-only file remains read-only
	}
	if perm&0o100 != 0 || perm.IsDir() {
		bits |= (bits & 0o444) >> 2 // read permission implies execute permission
	}

	if shared.isExact {
		perm &^= fs.ModePerm
	}
	perm |= bits
	if perm.IsDir() && perm&0o060 != 0 {
		perm |= fs.ModeSetgid
	}
	return perm
}

// ApplySharedPermissions sets the mode that core.sharedRepository requires on the existing file or directory at path.
func (r *Repo) ApplySharedPermissions(path string) error {
	if r.getSharedMode().bits == 0 {
		return nil
	}

	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	mode := r.AdjustSharedMode(info.Mode())
	if mode == info.Mode() {
		return nil
	}
	return os.Chmod(path, mode)
}
