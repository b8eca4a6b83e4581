#!/usr/bin/env bash
# pack.sh CHANNEL DIST [WHEELHOUSE]: one version's packages as an archive, and its wheels beside it, with checksums.
# If the channel has its assertions build, a second archive holds both builds, so that a user can go back.
set -euo pipefail
channel=$1 dist=$2 wheelhouse=${3:-}
# shellcheck source=.github/scripts/entry.sh
source "$(dirname "$0")/entry.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$dist"
mapfile -t others < <(printf '%s\n' "${majors[@]}" | sed "/^$major\$/d")

# pack NAME LIST [OPTION]. Each download has a list of its own, so that whoever takes only one can check it.
pack() {
  python3 "$(dirname "$0")/select_packages.py" "$channel" "$scratch/$1" "${@:3}" --without "${others[@]}"
  # The packages are compressed already.
  tar -cf "$dist/$1.tar" -C "$scratch" "$1"
  (cd "$dist" && sha256sum "$1.tar" >"$2")
}

pack "$archive" SHA256SUMS --without-assertions
if [[ -n $(find "$channel/" -name "mlir-assertions-$major.*") ]]; then
  pack "$archive-assertions" ASSERTIONS_SHA256SUMS
fi
if [[ -n $wheelhouse ]]; then
  cp "$wheelhouse"/*.whl "$dist/"
  for other in "${others[@]}"; do
    rm -f "$dist"/*[-+]"$other".*split.*.whl
  done
  (cd "$dist" && sha256sum -- *.whl >WHEEL_SHA256SUMS)
fi
