#!/usr/bin/env bash
# Kernels run on lavapipe, the Vulkan driver that needs no GPU: from an executable, and from the JIT.
# mlir-runner cannot do it, since lavapipe's LLVM crashes in a process where ours has generated code.
set -euo pipefail

drivers=("$PREFIX"/share/vulkan/icd.d/lvp_icd.*.json)
# A cached shader would hide a fault of the driver's compiler.
export VK_DRIVER_FILES=${drivers[0]} MESA_SHADER_CACHE_DISABLE=true
libraries=("$PREFIX"/lib/libmlir_{vulkan_runtime,runner_utils}.so.*)

# The conversion leaves the spirv.module before its gpu.module, and the serialiser wants it inside.
# The target comes after it, or from MLIR 22 it would take the place of the module's target_env.
mlir-opt tests/libmlir-vulkan-runtime/squares.mlir --convert-gpu-to-spirv --spirv-attach-target \
  --spirv-lower-abi-attrs --spirv-update-vce |
  sed -e '/^  spirv\.module/,/^  }/{H;d}' -e '/^  gpu\.module/G' |
  mlir-opt --gpu-module-to-binary --convert-scf-to-cf \
    --gpu-to-llvm="use-bare-pointers-for-kernels intersperse-sizes-for-kernels" --reconcile-unrealized-casts |
  mlir-translate --mlir-to-llvmir | llc --filetype=obj --relocation-model=pic -o squares.o
$CC squares.o "${libraries[@]}" -Wl,-rpath,"$PREFIX/lib",--allow-shlib-undefined -o squares

./squares | tee printed.txt
tr -d ' ' <printed.txt | grep -Fx '[0,1,16,81,256,625,1296,2401]'

python -m mlir.jit --target vulkan tests/libmlir-vulkan-runtime/squares.mlir | tee printed.txt
tr -d ' ' <printed.txt | grep -Fx '[0,1,16,81,256,625,1296,2401]'
