// Where Linux lists an Arm processor's features, in the order of features.py.

!words = !llvm.array<2 x i32>

// The first byte keeps this apart from a source's own declaration, as in upstream/declarations.py.
llvm.func @"\01getauxval"(i64) -> i64

llvm.func private @jit.read_features() -> !words {
  %at_hwcap = llvm.mlir.constant(16) : i64
  %at_hwcap2 = llvm.mlir.constant(26) : i64
  %first = llvm.call @"\01getauxval"(%at_hwcap) : (i64) -> i64
  %second = llvm.call @"\01getauxval"(%at_hwcap2) : (i64) -> i64
  %hwcap = llvm.trunc %first : i64 to i32
  %hwcap2 = llvm.trunc %second : i64 to i32
  %0 = llvm.mlir.zero : !words
  %1 = llvm.insertvalue %hwcap, %0[0] : !words
  %2 = llvm.insertvalue %hwcap2, %1[1] : !words
  llvm.return %2 : !words
}
