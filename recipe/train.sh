#!/usr/bin/env bash
# train.sh BUILD PROFILE: run the instrumented mlir-opt on upstream's own test
# inputs and write the profile. A version bump therefore needs no stored one.
set -euo pipefail
build=$1 profile=$2

# Counts vary a little from run to run, and a new profile recompiles all the
# hot code. So one is kept for as long as that code and this script are unchanged.
if [[ -n $MLIR_BUILD_CACHE ]]; then
  key=$({ cat "$0" && xargs cat <"$build/hot-objects.txt"; } | cksum | tr ' ' -)
  stored=$MLIR_BUILD_CACHE/profiles/$key.profdata
  if [[ -f $stored ]]; then
    cp "$stored" "$profile"
    exit
  fi
fi

mkdir training
export LLVM_PROFILE_FILE=$PWD/training/%m.profraw
passed=0 failed=0

# Some inputs need the test dialect, or passes of their own; those are skipped.
opt() {
  if "$build/bin/mlir-opt" --allow-unregistered-dialect "$@" 2>>training/errors.txt; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    return 1
  fi
}

# Runs passes on a file, then reads the result back, tidies it and rewrites it.
exercise() {
  if opt --mlir-disable-threading "$@" -o training/1.mlir &&
    opt training/1.mlir --canonicalize --cse --emit-bytecode -o training/2.mlirbc; then
    opt training/2.mlirbc --inline --symbol-dce -o training/1.mlir || echo "not read back: $1"
  fi
}

for file in mlir/test/Dialect/{Affine,Arith,ControlFlow,Linalg,MemRef,SCF,Tensor,Vector}/canonicalize.mlir \
  mlir/test/Transforms/{cse,loop-invariant-code-motion,sccp}.mlir; do
  opt "$file" --split-input-file --canonicalize --cse --sccp --loop-invariant-code-motion -o /dev/null ||
    echo "partly skipped: $file"
done

for file in mlir/test/Integration/Dialect/{Linalg/CPU,Vector/CPU,Arith/CPU,Memref}/*.mlir; do
  exercise "$file" --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops \
    --canonicalize --cse --convert-vector-to-scf --expand-strided-metadata --lower-affine \
    --convert-scf-to-cf --convert-vector-to-llvm --finalize-memref-to-llvm --convert-arith-to-llvm \
    --convert-to-llvm --reconcile-unrealized-casts
done

sparse=(mlir/test/Integration/Dialect/SparseTensor/CPU/*.mlir)
for ((i = 0; i < ${#sparse[@]}; i += 5)); do
  exercise "${sparse[i]}" --sparsifier=enable-runtime-library=$((i % 2))
done

echo "training: $passed runs passed, $failed failed"
if ((passed < 3 * failed + 100)); then
  tail training/errors.txt >&2
  echo "error: too few training runs passed; bring the pipelines in train.sh up to date" >&2
  exit 1
fi
llvm-profdata merge -o "$profile" training/*.profraw

if [[ -n $MLIR_BUILD_CACHE ]]; then
  mkdir -p "${stored%/*}"
  cp "$profile" "$stored.new"
  mv "$stored.new" "$stored"
fi
