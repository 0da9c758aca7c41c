package citation

import (
	"path/filepath"

	"dent8/internal/errcode"
)

// ResolvePath returns name in the form that citations store: relative to the work tree root, which is ".", with
// forward slashes. name and directory are interpreted as in [Checkout.Cite].
func (c *Checkout) ResolvePath(directory, name string) (string, error) {
	if name == "" {
		return "", errcode.Errorf(errcode.InvalidArgument, "the path is empty")
	}

	root := c.git.repo.WorkTree
	resolved := filepath.Clean(name)
	if root != "" && !filepath.IsAbs(resolved) {
		resolved = filepath.Join(directory, resolved)
	}
	if root != "" && filepath.IsAbs(resolved) {
		resolved = makeRelative(root, resolved)
	}

	if !filepath.IsLocal(resolved) {
		return "", errcode.Errorf(errcode.InvalidArgument, "%s is outside the work tree", name)
	}
	return filepath.ToSlash(resolved), nil
}

// makeRelative returns name relative to root, or name itself if it is outside root. Either may contain a symbolic
// link above root, such as /tmp on macOS. Links below root are not resolved.
func makeRelative(root, name string) string {
	if relative, ok := cutRoot(root, name); ok {
		return relative
	}

	resolvedRoot, _ := filepath.EvalSymlinks(root)
	for end := 1; end <= len(name); end++ {
		if end < len(name) && name[end] != filepath.Separator {
			continue
		}
		ancestor, err := filepath.EvalSymlinks(name[:end])
		if err != nil {
			continue
		}
		if relative, ok := cutRoot(resolvedRoot, ancestor); ok {
			return filepath.Join(relative, name[end:])
		}
	}
	return name
}

// cutRoot returns name relative to root, and reports whether name is lexically inside root.
func cutRoot(root, name string) (string, bool) {
	relative, err := filepath.Rel(root, name)
	return relative, err == nil && filepath.IsLocal(relative)
}
