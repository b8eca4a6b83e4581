#!/usr/bin/env bash
# JIT code launches a kernel on lavapipe, the Vulkan driver that needs no GPU.
set -euo pipefail

drivers=("$PREFIX"/share/vulkan/icd.d/lvp_icd.*.json)
export VK_DRIVER_FILES=${drivers[0]}
libraries=("$PREFIX"/lib/libmlir_{vulkan_runtime,runner_utils}.so.*)

# The conversion leaves the spirv.module before its gpu.module, and the serialiser wants it inside.
mlir-opt tests/libmlir-vulkan-runtime/squares.mlir --spirv-attach-target --convert-gpu-to-spirv \
  --spirv-lower-abi-attrs --spirv-update-vce |
  sed -e '/^  spirv\.module/,/^  }/{H;d}' -e '/^  gpu\.module/G' |
  mlir-opt --gpu-module-to-binary --convert-scf-to-cf \
    --gpu-to-llvm="use-bare-pointers-for-kernels intersperse-sizes-for-kernels" --reconcile-unrealized-casts |
  mlir-runner --entry-point-result=void "${libraries[@]/#/--shared-libs=}" >printed.txt

cat printed.txt
tr -d ' ' <printed.txt | grep -Fx '[0,1,16,81,256,625,1296,2401]'
