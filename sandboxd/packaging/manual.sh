#!/usr/bin/env bash
# Writes the man pages and the shell completions, laid out as below share/.
# Needs bin/sandboxctl.
#
#   manual.sh VERSION [DIR]    DIR defaults to .cache/share
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
version=$1 out=${2:-.cache/share}

export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
date=$(date -u -d "@$SOURCE_DATE_EPOCH" +%F)

rm -rf "$out"/{man,bash-completion,zsh,fish}
mkdir -p "$out"/{man/man{1,5,8},bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}

CGO_ENABLED=0 go run -tags manual -ldflags "-X main.version=$version" ./client/cmd/sandboxctl "$out/man/man1"

# The page of the configuration quotes the default file, so the two cannot differ.
for page in sandboxd.8 sandboxd.toml.5; do
  while IFS= read -r line; do
    if [[ $line == @CONFIG@ ]]; then
      sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/^/\\\&/' sandboxd/internal/config/config.toml
    else
      line=${line//@VERSION@/"$version"}
      printf '%s\n' "${line//@DATE@/"$date"}"
    fi
  done <"sandboxd/packaging/man/$page" >"$out/man/man${page##*.}/$page"
done
gzip -9n "$out"/man/man*/*

bin/sandboxctl completion bash >"$out/bash-completion/completions/sandboxctl"
bin/sandboxctl completion zsh >"$out/zsh/site-functions/_sandboxctl"
bin/sandboxctl completion fish >"$out/fish/vendor_completions.d/sandboxctl.fish"
