#!/bin/sh
# Builds a contest image with C, C++, Java, Python with numpy, and PyPy.
#
#   sudo ./build.sh contest.tar [SUITE [MIRROR...]]
#   sandboxctl image import --tag contest:2026 contest.tar
#
# SUITE defaults to the host's Debian release, and the mirrors to those of the
# host's apt. A MIRROR is an address or a whole sources.list line.
set -eu

fail() {
	echo "$0: $1" >&2
	exit 2
}

[ $# -ge 1 ] || fail "usage: $0 OUTPUT.tar [SUITE [MIRROR...]]"
command -v mmdebstrap >/dev/null || fail "mmdebstrap is missing: apt-get install mmdebstrap"
output=$1
# shellcheck source=/dev/null
suite=${2:-$(. /etc/os-release && echo "${VERSION_CODENAME:-}")}
shift $(($# > 1 ? 2 : 1))

if [ $# -eq 0 ]; then
	# shellcheck disable=SC2016 # apt expands these
	sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' |
		grep -E " $suite(-updates|-security)? main\$" | sort -u)
	[ -n "$sources" ] || fail "apt knows no Debian mirror for '$suite': run apt-get update, or name a suite and a mirror"
	set -- "$sources"
fi

# With a fixed date and the same packages, two builds differ only in PyPy's bytecode.
export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-946684800}"

# An image that is cut short must not be mistaken for a finished one.
trap 'rm -f "$output.part"' EXIT

# shellcheck disable=SC2016 # mmdebstrap passes the root to each hook as $1
mmdebstrap --variant=essential --format=tar \
	--include=g++,default-jdk-headless,python3,python3-numpy,pypy3 \
	--dpkgopt='path-exclude=/usr/share/doc/*' \
	--dpkgopt='path-include=/usr/share/doc/*/copyright' \
	--dpkgopt='path-exclude=/usr/share/info/*' \
	--dpkgopt='path-exclude=/usr/share/locale/*' \
	--dpkgopt='path-exclude=/usr/share/man/*' \
	--dpkgopt='path-include=/usr/share/man/man[1-9]' \
	--dpkgopt='path-exclude=/usr/lib/jvm/*/jmods/*' \
	--customize-hook='rm -f "$1/etc/hostname" "$1/etc/resolv.conf" "$1/etc/apt/sources.list"' \
	--customize-hook='rm -f "$1/etc/ssl/certs/java/cacerts"' \
	"$suite" "$output.part" "$@"
mv "$output.part" "$output"
