#!/usr/bin/env bash
# apply_patches.sh [--list] FOLDER...: apply the patches of those folders that exist to the working folder, in the
# order of their numbers, and then of the folders. A hunk may have moved, but every one of its lines must match.
# NAME.override.patch takes the place of another folder's NAME.patch; with no diff, it drops that patch.
# --list only prints the patches' paths inside the first folder.
set -euo pipefail
shopt -s nullglob

list=false
if [[ $1 == --list ]]; then
  list=true
  shift
fi

# Prints each patch's file name, a slash, and the path of the file to apply for it.
choose() {
  for folder in "$@"; do
    for file in "$folder"/*.patch; do
      name=${file##*/}
      if [[ $name == *.override.patch ]]; then
        # The original may be one that this variant does not use.
        original=${name%.override.patch}.patch
        if [[ ! -f $1/$original && ! -f $1/assertions/$original ]]; then
          echo "error: ${file#"$1"/} overrides no patch. Name it after the shared one, or delete it." >&2
          exit 1
        fi
        continue
      fi
      for other in "$@"; do
        if [[ $other != "$folder" && -f $other/${name%.patch}.override.patch ]]; then
          file=$other/${name%.patch}.override.patch
        fi
      done
      echo "$name/$file"
    done
  done
}
patches=$(choose "$@" | LC_ALL=C sort -s -t- -k1,1)

while IFS=/ read -r _ file && [[ -n $file ]]; do
  name=${file#"$1"/}
  if $list; then
    echo "$name"
    continue
  fi
  # The record lets a debug shell run the build again.
  touch patches.applied
  if grep -qxF "$name" patches.applied; then
    continue
  fi
  if [[ $name != *.override.patch ]] || grep -qE '^(diff --git|---) ' "$file"; then
    options=(--strip=1 --fuzz=0 --force --no-backup-if-mismatch --input="$file")
    if ! report=$(patch --dry-run "${options[@]}" 2>&1); then
      echo "$report" >&2
      echo "error: $name does not match the source. Undo the change to those lines, or rebase the patch." >&2
      exit 1
    fi
    patch --quiet "${options[@]}"
  fi
  echo "$name" >>patches.applied
done <<<"$patches"
