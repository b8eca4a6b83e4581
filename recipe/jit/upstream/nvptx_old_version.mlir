// Fault: an op that the target's PTX version lacks is a fatal error of LLVM, not a diagnostic, so the process aborts.
// Where: lib/Target/LLVM/ModuleToObject.cpp, translateToISA
// Versions: 21, 22
// Shown by: --convert-gpu-to-nvvm --gpu-module-to-binary=format=isa
// Avoided by: mlir.jit.upstream.nvptx.translate
// Right: 1
gpu.module @kernels [#nvvm.target<chip = "sm_60", features = "+ptx50">] attributes {sym_visibility = "private"} {
  gpu.func @kernel(%x: i32, %cell: memref<i32>) kernel {
    %y, %valid = gpu.shuffle xor %x, %x, %x : i32
    memref.store %y, %cell[] : memref<i32>
    gpu.return
  }
}
// The CPU has no use for the kernel. tests/gpu/test_gpu_chips.py compiles it for CUDA.
func.func @f() -> i32 {
  %one = arith.constant 1 : i32
  return %one : i32
}
