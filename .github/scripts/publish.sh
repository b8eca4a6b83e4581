#!/usr/bin/env bash
# publish.sh DIST: a tag makes a permanent release; main refreshes `rolling`.
set -euo pipefail
dist=$1

(cd "$dist" && sha256sum --check SHA256SUMS)
files=("$dist/mlir-channel.tar" "$dist/SHA256SUMS")
notes="A conda channel, built from $GITHUB_SHA. Unpack it and list it before conda-forge."

if [[ $GITHUB_REF == refs/tags/* ]]; then
  tag=${GITHUB_REF#refs/tags/}
  recipe=$(dirname "$0")/../../recipe/recipe.yaml
  wanted=v$(sed -n -E 's/^  (version|build_number): "?([0-9.]+)"?$/\2/p' "$recipe" | paste -s -d- -)
  if [[ $tag != "$wanted" ]]; then
    echo "error: the tag is $tag, but this recipe's release is $wanted" >&2
    exit 1
  fi
  gh release create "$tag" "${files[@]}" --verify-tag --title "$tag" --notes "$notes"
elif [[ $GITHUB_REF != refs/heads/main ]]; then
  echo "error: only main and version tags are released, not $GITHUB_REF" >&2
  exit 1
elif gh release view rolling >/dev/null; then
  gh release upload rolling "${files[@]}" --clobber
  gh api --method PATCH "repos/{owner}/{repo}/git/refs/tags/rolling" -f sha="$GITHUB_SHA" -F force=true
  gh release edit rolling --notes "$notes"
else
  gh release create rolling "${files[@]}" --prerelease --target "$GITHUB_SHA" --title rolling --notes "$notes"
fi
