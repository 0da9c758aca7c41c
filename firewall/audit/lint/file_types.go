package lint

import (
	"path"
	"strings"
)

// Each list of extensions starts and ends with a space.
const (
	codeExtensions = " astro bash bat bazel bzl c cc cjs clj cmake cpp cs cts cu cxx dart el elm erl ex exs" +
		" fish fs gd go gql gradle graphql groovy h hpp hs java jl js jsx kt kts lua m mjs mk" +
		" ml mm mts nim nix php pl prisma proto ps1 py pyi r rake rb rs scala sh sol sql svelte" +
		" swift tf ts tsx vim vue zig zsh "
	configExtensions = " cfg conf csproj css erb example hbs html ini j2 json json5 jsonc less plist" +
		" properties sass scss sln tmpl toml xaml xml yaml yml "
	documentationExtensions = " adoc markdown md mdc mdx rst txt "
	dataExtensions          = " avif bin csv db diff dll exe gif gz ico ipynb jar jpeg jpg jsonl lock log map mp3 mp4" +
		" otf patch pdf png snap so sqlite sum svg tsv ttf wasm wav webp woff woff2 zip "
)

func hasExtensionIn(name, extensions string) bool {
	extension := path.Ext(name)
	hasStem := len(extension) < len(path.Base(name))
	return len(extension) > 1 && hasStem && strings.Contains(extensions, " "+extension[1:]+" ")
}

// hasFileExtension distinguishes a file name from a qualified name such as "os.path" or "example.com".
func hasFileExtension(name string) bool {
	return hasExtensionIn(name, codeExtensions+configExtensions+documentationExtensions+dataExtensions)
}

func isDocumentation(name string) bool {
	return hasExtensionIn(name, documentationExtensions)
}

// isDependencyOrOutput reports whether name is in a directory that a package manager or a build usually writes.
func isDependencyOrOutput(name string) bool {
	return hasComponent(name, "node_modules", "vendor", "venv", ".venv", ".next", "dist", "build", "target", "out")
}

// isSourceFile reports whether an occurrence of an identifier in the file shows that the code has that identifier.
func isSourceFile(name string) bool {
	if path.Base(name) == "CMakeLists.txt" {
		return true
	}
	isGenerated := strings.Contains(name, "-lock.") || strings.Contains(name, ".min.")
	isRuleFile := strings.HasSuffix(name, "rules") && strings.HasPrefix(path.Base(name), ".")
	return !isGenerated && !isRuleFile && !hasExtensionIn(name, documentationExtensions+dataExtensions)
}
