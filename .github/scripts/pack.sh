#!/usr/bin/env bash
# pack.sh CHANNEL DIST [WHEELHOUSE]: a channel as one archive and the wheels beside it, with checksums.
set -euo pipefail
channel=$1 dist=$2 wheelhouse=${3:-}

mkdir -p "$dist"
# The packages are compressed already.
tar -cf "$dist/mlir-channel.tar" -C "$channel" --transform 's,^\.,mlir-channel,' .
if [[ -n $wheelhouse ]]; then
  cp "$wheelhouse"/*.whl "$dist/"
  # A list of their own, so that whoever downloads only the channel can check it.
  (cd "$dist" && sha256sum -- *.whl >WHEEL_SHA256SUMS)
fi
cd "$dist"
sha256sum mlir-channel.tar >SHA256SUMS
