#!/usr/bin/env bash
# publish.sh DIST: add what pack.sh made to the site. A tag also makes a permanent release; main, the rolling one.
# publish.sh CHANNEL: add a channel's packages to the site alone.
set -euo pipefail
folder=$(realpath "$1")
cd "$(dirname "$0")/../.."
# shellcheck source=.github/scripts/entry.sh
source .github/scripts/entry.sh

if [[ -f $folder/noarch/repodata.json ]]; then
  command=channel
elif [[ -f $folder/$archive.tar && -f $folder/SHA256SUMS ]]; then
  command=release
else
  echo "error: $folder has no $archive.tar with SHA256SUMS. Set MLIR_MAJOR as it was for pack.sh." >&2
  exit 1
fi
exec python3 -m feedstock.release "$command" "$folder" \
  --ref "$GITHUB_REF" --commit "$(git rev-parse HEAD)" --major "$major" --tag "$tag" --rolling "$rolling"
