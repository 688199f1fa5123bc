#!/usr/bin/env bash
# Builds dist/sandboxd_VERSION_ARCH.deb from what `make manual` built. Needs no root.
#
#   deb.sh VERSION
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
checkout=${here%/*/*}
cd "$checkout"
umask 022

export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
DEB_VERSION=$("$here/deb-version.sh" "$1")
DEB_ARCH=$(dpkg --print-architecture)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$here/install.sh" install /usr "$scratch/root"
cp -r "$here/debian" "$scratch"
cd "$scratch"

strip root/usr/sbin/sandboxd root/usr/bin/sandboxctl
# Debian's zsh does not look in /usr/share/zsh/site-functions.
mv root/usr/share/zsh/{site-functions,vendor-completions}
docs=root/usr/share/doc/sandboxd
rm "$docs/LICENSE"
gzip -9n >"$docs/changelog.gz" <<CHANGES
sandboxd ($DEB_VERSION) unstable; urgency=medium

  * Built from $1. The git history lists the changes.

 -- sandboxd <sandboxd@localhost>  $(date -uR -d "@$SOURCE_DATE_EPOCH")
CHANGES

# The binaries hold other modules' code, whose licences ask to travel with it.
{
  cat debian/copyright
  CGO_ENABLED=1 go -C "$checkout" list -deps \
    -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./sandboxd ./client/cmd/sandboxctl |
    sort -u | cat - <(echo "Go $(go env GOROOT)") | while read -r module dir; do
    for file in "$dir"/{LICENSE,License,COPYING,NOTICE}*; do
      [[ -f $file ]] || continue
      printf '\n==== %s: %s\n\n' "$module" "${file##*/}"
      cat "$file"
    done
  done
} >"$docs/copyright"

# dpkg-shlibdeps knows which versions of libc and libseccomp the binary needs.
# It expects the layout of a source package.
echo 'Source: sandboxd' >debian/control
mkdir root/DEBIAN
DEB_LIBRARIES=$(dpkg-shlibdeps -O root/usr/sbin/sandboxd)
DEB_LIBRARIES=${DEB_LIBRARIES#shlibs:Depends=}

export DEB_VERSION DEB_ARCH DEB_LIBRARIES
package=sandboxd_${DEB_VERSION}_$DEB_ARCH.deb
"$checkout/.cache/tools/nfpm" package --config "$here/nfpm.yaml" --target "$package" >/dev/null

# Only one, so that dist/sandboxd_*.deb names it.
mkdir -p "$checkout/dist"
rm -f "$checkout"/dist/sandboxd_*.deb
mv "$package" "$checkout/dist/"
echo "Built. Install it with: sudo apt install ./dist/$package"
