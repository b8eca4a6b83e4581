#!/usr/bin/env bash
# verify.sh DIST: install from the archive as a user would, and JIT-run.
set -euo pipefail
dist=$1

(cd "$dist" && sha256sum --check SHA256SUMS)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tar -xf "$dist/mlir-channel.tar" -C "$scratch"
micromamba create --yes --quiet --prefix "$scratch/env" --override-channels \
  -c "$scratch/mlir-channel" -c conda-forge mlir-python
"$scratch/env/bin/python" "$(dirname "$0")/../../examples/tosa_network.py"
