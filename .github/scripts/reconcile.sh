#!/usr/bin/env bash
# reconcile.sh DIST [RELEASE...]: keep each file name that those releases have published to one content.
#
# Two builds never give the same bytes. So if a release was made from this very recipe, its
# packages take the place of DIST's; any other use of a published name is refused. mlir-jit has
# a version of its own, so it and the other packages are compared apart.
# Its wheels do too, unless the code that makes them has changed: other wheels have other names.
# Writes DIST/PUBLISHED, the checksum of every package and wheel so far, since `rolling` drops old ones.
set -euo pipefail
dist=$1
shift
# shellcheck source=.github/scripts/entry.sh
source "$(dirname "$0")/entry.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# checksums FOLDER: of the packages in its archives.
checksums() {
  local file unpacked
  for file in "$1"/*.tar; do
    unpacked=$(mktemp -d "$scratch/XXXXXX")
    tar -xf "$file" -C "$unpacked" --strip-components=1
    (cd "$unpacked" && find . -name '*.conda' -printf '%P\0' | xargs -0 -r sha256sum)
  done | sort -k2 | uniq
}

jit_output='/^      name: mlir-jit\r\?$/,/^\r\?$/'

# same_text RELEASE OPTION...: whether sed with those options gives the same from both recipes.
same_text() {
  [[ $(git show "refs/tags/$1:recipe/recipe.yaml" | sed "${@:2}") == "$(git show HEAD:recipe/recipe.yaml | sed "${@:2}")" ]]
}

# same_jit RELEASE: its tests and documents are not in the package.
same_jit() {
  same_text "$1" -n "${jit_output}p" &&
    git diff --quiet "refs/tags/$1" HEAD -- recipe/jit/{mlir,installed,pyproject.toml,LICENSE.txt} recipe/tests/mlir-jit
}

# same_others RELEASE: other versions' patches do not count, nor the entries, which the files' names stand for.
same_others() {
  local other paths=(recipe .ci_support ":(exclude)recipe/"{recipe.yaml,jit,tests/mlir-jit,linkcheck/tests})
  for other in "${majors[@]}"; do
    [[ $other == "$major" ]] || paths+=(":(exclude)recipe/patches/$other")
  done
  same_text "$1" -e "${jit_output}d" -e '/^ \+\(- [0-9.]\+ [0-9]\+\|[0-9a-f]\{64\}\)\r\?$/d' &&
    git diff --quiet "refs/tags/$1" HEAD -- "${paths[@]}"
}

# adopt FOLDER PATTERN: each of DIST's archives takes those of its packages that the release in FOLDER has.
adopt() {
  local list file
  for list in "$dist"/{,ASSERTIONS_}SHA256SUMS; do
    if [[ -f $list ]] && read -r _ file <"$list" && [[ -f $1/$file ]]; then
      python3 "$(dirname "$0")/adopt_packages.py" "$dist/$file" "$1/$file" "$2"
      (cd "$dist" && sha256sum "$file") >"$list"
    fi
  done
  checksums "$dist" >"$scratch/ours"
}

# wheels FOLDER: the checksums of its wheels.
wheels() {
  (cd "$1" && find . -name '*.whl' -printf '%P\n' | sort | xargs -r sha256sum)
}

names() {
  awk '{print $2}' "$1"
}

checksums "$dist" >"$scratch/ours"
touch "$scratch/published"
for release in "$@"; do
  folder=$scratch/release-$release
  gh release download "$release" --dir "$folder"
  # A permanent release has no such list, and an interrupted upload leaves no archive.
  if [[ -f $folder/PUBLISHED ]]; then
    cat "$folder/PUBLISHED" >>"$scratch/published"
  fi
  wheels "$folder" >>"$scratch/published"
  if [[ -f $folder/$archive.tar ]]; then
    checksums "$folder" >"$scratch/theirs"
    cat "$scratch/theirs" >>"$scratch/published"
    mapfile -t lists < <(find "$folder" -name '*SHA256SUMS' ! -name 'WHEEL_*')
    if ! (cd "$folder" && sha256sum --check "${lists[@]}"); then
      echo "The archives of $release are damaged, so nothing is taken from them."
    elif [[ $(names "$scratch/theirs") == "$(names "$scratch/ours")" ]] && same_others "$release" && same_jit "$release"; then
      echo "The recipe is that of $release, so its packages are published again unchanged."
      cp "$folder"/*.tar "${lists[@]}" "$dist/"
      cp "$scratch/theirs" "$scratch/ours"
      if [[ -f $folder/WHEEL_SHA256SUMS && -f $dist/WHEEL_SHA256SUMS ]] &&
        git diff --quiet "refs/tags/$release" HEAD -- feedstock/wheels feedstock/tools.py &&
        (cd "$folder" && sha256sum --check WHEEL_SHA256SUMS); then
        echo "So are its wheels."
        rm "$dist"/*.whl
        for file in WHEEL_SHA256SUMS $(names "$folder/WHEEL_SHA256SUMS"); do
          cp "$folder/$file" "$dist/"
        done
      fi
    else
      if same_others "$release"; then
        adopt "$folder" '(?!mlir-jit-)'
      fi
      if same_jit "$release"; then
        adopt "$folder" mlir-jit-
      fi
    fi
  fi
done

wheels "$dist" >>"$scratch/ours"
sort -u "$scratch/published" "$scratch/ours" >"$scratch/all"
taken=$(names "$scratch/all" | sort | uniq -d | comm -12 - <(names "$scratch/ours" | sort))
if [[ -n $taken ]]; then
  echo "error: these were published with other content. Raise the build number in recipe/recipe.yaml." >&2
  echo "$taken" >&2
  if [[ $taken == *mlir-jit-* ]]; then
    echo "For mlir-jit, raise its version instead, there and in recipe/jit/pyproject.toml." >&2
  fi
  exit 1
fi
cp "$scratch/all" "$dist/PUBLISHED"
