#!/usr/bin/env bash
# publish.sh DIST: a tag makes a permanent release; main refreshes the version's rolling one.
set -euo pipefail
dist=$(realpath "$1")
cd "$(dirname "$0")/../.."
# shellcheck source=.github/scripts/entry.sh
source .github/scripts/entry.sh

(cd "$dist" && sha256sum --check ./*SHA256SUMS)
if [[ ! -f $dist/$archive.tar ]]; then
  echo "error: $dist has no $archive.tar. Set MLIR_MAJOR as it was for pack.sh." >&2
  exit 1
fi
notes="A conda channel of the recipe at $GITHUB_SHA. Unpack it and list it before conda-forge."
notes+=" For pip, download the wheels into one folder and pass it to --find-links."

if [[ $GITHUB_REF != refs/heads/main && $GITHUB_REF != "refs/tags/$tag" ]]; then
  echo "error: only main and this recipe's tag, $tag, are released, not $GITHUB_REF" >&2
  exit 1
fi

# Every package's name has the version and build number, so no other release can share one.
# They are listed, because `gh release view` fails alike for a missing release and a lost connection.
releases=$(gh api --paginate "repos/{owner}/{repo}/releases" --jq '.[].tag_name')
mapfile -t earlier < <(awk -v tag="$tag" -v rolling="$rolling" '$0 == tag || $0 == rolling' <<<"$releases")
.github/scripts/reconcile.sh "$dist" "${earlier[@]}"
shopt -s nullglob
files=("$dist"/*.whl "$dist"/*.tar "$dist"/*SHA256SUMS)

if [[ $GITHUB_REF == refs/tags/* ]]; then
  gh release create "$tag" "${files[@]}" --verify-tag --title "$tag" --notes "$notes"
  exit
fi

# The target is a branch: GitHub refuses to edit a release whose target has other workflows than main.
if grep -qx "$rolling" <<<"$releases"; then
  gh release edit "$rolling" --target main --notes "$notes"
  gh release upload "$rolling" "$dist/PUBLISHED" --clobber
  gh release upload "$rolling" "${files[@]}" --clobber
  # Among several builds of one version, pip would choose blindly.
  assets=$(gh release view "$rolling" --json assets --jq '.assets[].name')
  while read -r asset; do
    if [[ $asset == *.whl && ! -f $dist/$asset ]]; then
      gh release delete-asset "$rolling" "$asset" --yes
    fi
  done <<<"$assets"
else
  gh release create "$rolling" "$dist/PUBLISHED" "${files[@]}" --prerelease --target main --title "$rolling" --notes "$notes"
fi
gh api --method PATCH "repos/{owner}/{repo}/git/refs/tags/$rolling" -f sha="$GITHUB_SHA" -F force=true
