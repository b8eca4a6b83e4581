#!/usr/bin/env bash
# pack.sh CHANNEL DIST: a channel as one archive, with checksums.
set -euo pipefail
channel=$1 dist=$2

mkdir -p "$dist"
# The packages are compressed already.
tar -cf "$dist/mlir-channel.tar" -C "$channel" --transform 's,^\.,mlir-channel,' .
cd "$dist"
sha256sum mlir-channel.tar >SHA256SUMS
