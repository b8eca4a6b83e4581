#!/usr/bin/env bash
# apply_patches.sh FOLDER...: apply the patches of those folders that exist to the working folder, in the
# order of their numbers, and then of the folders. A hunk may have moved, but every one of its lines must match.
set -euo pipefail
shopt -s nullglob

patches=$(for folder in "$@"; do
  for file in "$folder"/*.patch; do echo "${file##*/}/$file"; done
done | LC_ALL=C sort -s -t- -k1,1)

# The record lets a debug shell run the build again.
touch patches.applied
while IFS=/ read -r _ file; do
  name=${file#"$1"/}
  if grep -qxF "$name" patches.applied; then
    continue
  fi
  options=(--strip=1 --fuzz=0 --force --no-backup-if-mismatch --input="$file")
  if ! report=$(patch --dry-run "${options[@]}" 2>&1); then
    echo "$report" >&2
    echo "error: $name does not match the source. Undo the change to those lines, or rebase the patch." >&2
    exit 1
  fi
  patch --quiet "${options[@]}"
  echo "$name" >>patches.applied
done <<<"$patches"
