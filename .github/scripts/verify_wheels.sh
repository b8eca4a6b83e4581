#!/usr/bin/env bash
# verify_wheels.sh DIST: install the wheels into a venv of the system's Python as a user would, and JIT-run.
set -euo pipefail
dist=$1

(cd "$dist" && sha256sum --check WHEEL_SHA256SUMS)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
libraries=("$dist"/mlir_libs-*.whl)
version=$(basename "${libraries[0]}" | cut -d- -f2)
python3 -m venv "$scratch/env"
"$scratch/env/bin/pip" install --quiet --find-links "$dist" "mlir-python[tools]==$version"
"$scratch/env/bin/python" "$(dirname "$0")/../../examples/tosa_network.py"
"$scratch/env/bin/mlir-opt" --version
"$scratch/env/bin/pip" install --quiet --find-links "$dist" "mlir-dev==$version"
"$scratch/env/bin/mlir-tblgen" --version
"$scratch/env/bin/mlir-repair-wheel" --help
