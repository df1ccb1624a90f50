#!/usr/bin/env bash
# Makes what a release holds, in dist/, under the names that action.yml downloads.
#
#   package.sh archive TARGET BINARY   Packs one built binary with the licences, completions and man page.
#   package.sh sums                    Writes SHA256SUMS for the archives.
set -euo pipefail

archive() {
  local target=$1 binary=$2 folder
  folder=$(mktemp -d)
  cp "$binary" LICENSE-APACHE LICENSE-MIT "$folder"
  mkdir -p dist "$folder/completions"
  "$binary" man >"$folder/rolecall.1"
  for shell in bash zsh fish powershell; do
    "$binary" completions "$shell" >"$folder/completions/rolecall.$shell"
  done
  (cd "$folder" && tar -czf - -- *) >"dist/rolecall-$target.tar.gz"
  rm -r "$folder"
}

case "${1:-}" in
  archive) archive "$2" "$3" ;;
  sums) cd dist && sha256sum -- rolecall-*.tar.gz >SHA256SUMS ;;
  *) echo "usage: package.sh archive TARGET BINARY | sums" >&2 && exit 2 ;;
esac
