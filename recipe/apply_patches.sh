#!/usr/bin/env bash
# apply_patches.sh FOLDER: apply each patch to the working folder. A hunk may have
# moved, but every one of its lines must match.
set -euo pipefail

# The record lets a debug shell run the build again.
touch patches.applied
for file in "$1"/*.patch; do
  name=${file##*/}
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
done
