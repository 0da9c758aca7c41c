#!/bin/sh
# Builds a release: an archive for each target, a .deb for each Linux one, and SHA256SUMS.
#
# Usage: sh scripts/dist.sh [OS/ARCH]...    (default: all six)
#   VERSION     the version to stamp (default: the commit's vX.Y.Z tag, else the version in cmd/dent8/main.go)
#   DIST        the output directory (default: dist)
#   MAINTAINER  the .deb's Maintainer field
set -eu
umask 022

exit_with_error() {
	echo "dist: $1" >&2
	exit 2
}

root=$(cd "$(dirname "$0")/.." && pwd)
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
for target; do
	case $target in
	linux/amd64 | linux/arm64) command -v dpkg-deb >/dev/null || exit_with_error "$target requires dpkg-deb" ;;
	windows/amd64 | windows/arm64) command -v zip >/dev/null || exit_with_error "$target requires zip" ;;
	darwin/amd64 | darwin/arm64) ;;
	*) exit_with_error "invalid target \"$target\": expected {linux,darwin,windows}/{amd64,arm64}" ;;
	esac
done

version=${VERSION:-$(git -C "$root" describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null ||
	sed -n 's/^var version = "\(.*\)"$/\1/p' "$root/cmd/dent8/main.go")}
version=${version#v}
case $version in
'' | [!0-9]* | *[!0-9A-Za-z.+-]*)
	exit_with_error "invalid version \"$version\": expected a form such as 1.2.3 or 1.2.3-rc.1"
	;;
esac

mkdir -p "${DIST:=$root/dist}"
output_directory=$(cd "$DIST" && pwd)
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
trap 'exit 130' INT TERM
staging_directory=$temp_directory/out
mkdir "$staging_directory"
cd "$root"

# build_binary OS ARCH OUTPUT_PATH
build_binary() {
	CGO_ENABLED=0 GOOS=$1 GOARCH=$2 go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$3" ./cmd/dent8
}

# A binary for the host generates the man pages and the completions.
common_files=$temp_directory/shared
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
build_binary "${host%/*}" "${host#*/}" "$temp_directory/dent8"
"$temp_directory/dent8" man "$common_files/man"
mkdir "$common_files/completions"
"$temp_directory/dent8" completion bash >"$common_files/completions/dent8.bash"
"$temp_directory/dent8" completion zsh >"$common_files/completions/_dent8"
"$temp_directory/dent8" completion fish >"$common_files/completions/dent8.fish"
"$temp_directory/dent8" completion powershell >"$common_files/completions/dent8.ps1"
mkdir "$temp_directory/doc"
for doc in README.md CHANGELOG.md LICENSE* docs; do
	[ ! -e "$doc" ] || cp -R "$doc" "$temp_directory/doc/"
done

# build_deb ARCH BINARY_PATH
build_deb() {
	package=$temp_directory/deb-$1
	share=$package/usr/share
	mkdir -p "$package/DEBIAN" "$package/usr/bin" "$share/man" "$share/doc" \
		"$share/bash-completion/completions" "$share/zsh/vendor-completions" "$share/fish/vendor_completions.d"
	cp "$2" "$package/usr/bin/dent8"
	cp -R "$common_files/man" "$share/man/man1"
	gzip -9n "$share"/man/man1/*.1
	cp -R "$temp_directory/doc" "$share/doc/dent8"
	cp "$common_files/completions/dent8.bash" "$share/bash-completion/completions/dent8"
	cp "$common_files/completions/_dent8" "$share/zsh/vendor-completions/"
	cp "$common_files/completions/dent8.fish" "$share/fish/vendor_completions.d/"
	# With a tilde, 1.2.3-rc.1 sorts before 1.2.3.
	cat >"$package/DEBIAN/control" <<-EOF
		Package: dent8
		Version: $(echo "$version" | tr - '~')
		Architecture: $1
		Maintainer: ${MAINTAINER:-dent8 <dent8@example.invalid>}
		Installed-Size: $(du -sk "$package/usr" | cut -f1)
		Depends: git
		Section: devel
		Priority: optional
		Description: memory firewall for coding agents
		 dent8 keeps what people, CI and coding agents know about a repository as
		 signed events on a git ref, and arbitrates every write by authority.
	EOF
	dpkg-deb --root-owner-group -Zgzip --build "$package" \
		"$staging_directory/dent8_${version}_$1.deb" >/dev/null
}

for target; do
	os=${target%/*}
	arch=${target#*/}
	name=dent8_${version}_${os}_$arch
	echo "building $name" >&2
	mkdir -p "$temp_directory/$name"
	cp -R "$common_files"/* "$temp_directory/doc"/* "$temp_directory/$name/"
	binary=$temp_directory/$name/dent8
	[ "$os" != windows ] || binary=$binary.exe

	if [ "$target" = "$host" ]; then
		cp "$temp_directory/dent8" "$binary"
	else
		build_binary "$os" "$arch" "$binary"
	fi

	if [ "$os" = windows ]; then
		(cd "$temp_directory" && zip -qrX "$staging_directory/$name.zip" "$name")
	else
		tar -C "$temp_directory" --owner=0 --group=0 --numeric-owner \
			-czf "$staging_directory/$name.tar.gz" "$name"
	fi
	[ "$os" != linux ] || build_deb "$arch" "$binary"
done

cd "$staging_directory"
if command -v sha256sum >/dev/null; then
	sha256sum dent8_*
else
	shasum -a 256 dent8_*
fi >SHA256SUMS
cat SHA256SUMS
mv ./* "$output_directory/"
