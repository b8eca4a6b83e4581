#!/usr/bin/env bash
# verify.sh DIST: install from each archive as a user would, and JIT-run.
set -euo pipefail
dist=$1

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# verify LIST PACKAGE...
verify() {
  local file
  (cd "$dist" && sha256sum --check "$1")
  read -r _ file <"$dist/$1"
  tar -xf "$dist/$file" -C "$scratch"
  micromamba create --yes --quiet --prefix "$scratch/$1" --override-channels \
    -c "$scratch/${file%.tar}" -c conda-forge "${@:2}"
  "$scratch/$1/bin/python" "$(dirname "$0")/../../examples/tosa_network.py"
}

verify SHA256SUMS mlir-python
if [[ -f $dist/ASSERTIONS_SHA256SUMS ]]; then
  verify ASSERTIONS_SHA256SUMS mlir-python mlir-assertions
fi
