// Where an x86 processor lists its features, in the order of features.py.

!words = !llvm.array<8 x i32>
!registers = !llvm.struct<(i32, i32, i32, i32)>

llvm.func private @jit.cpuid(%leaf: i32, %part: i32) -> !registers {
  %all = llvm.inline_asm has_side_effects "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}" %leaf, %part
      : (i32, i32) -> !registers
  llvm.return %all : !registers
}

// A part of leaf 7. Asked for a leaf that it lacks, a processor may give another.
llvm.func private @jit.leaf7(%part: i32) -> !registers {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %seven = llvm.mlir.constant(7 : i32) : i32
  %blank = llvm.mlir.zero : !registers
  %leaves = llvm.call @jit.cpuid(%zero, %zero) : (i32, i32) -> !registers
  %first = llvm.call @jit.cpuid(%seven, %zero) : (i32, i32) -> !registers
  %asked = llvm.call @jit.cpuid(%seven, %part) : (i32, i32) -> !registers
  %last_leaf = llvm.extractvalue %leaves[0] : !registers
  %last_part = llvm.extractvalue %first[0] : !registers
  %has_leaf = llvm.icmp "uge" %last_leaf, %seven : i32
  %has_part = llvm.icmp "uge" %last_part, %part : i32
  %valid = llvm.and %has_leaf, %has_part : i1
  %result = llvm.select %valid, %asked, %blank : i1, !registers
  llvm.return %result : !registers
}

// The registers that the operating system saves. xgetbv itself exists only if OSXSAVE is set.
llvm.func private @jit.xcr0(%leaf1_ecx: i32) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %osxsave = llvm.mlir.constant(0x8000000 : i32) : i32
  %bit = llvm.and %leaf1_ecx, %osxsave : i32
  %absent = llvm.icmp "eq" %bit, %zero : i32
  llvm.cond_br %absent, ^done(%zero : i32), ^ask
^ask:
  %low = llvm.inline_asm has_side_effects "xgetbv", "={ax},{cx},~{dx}" %zero : (i32) -> i32
  llvm.br ^done(%low : i32)
^done(%result: i32):
  llvm.return %result : i32
}

llvm.func private @jit.read_features() -> !words {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %high = llvm.mlir.constant(0x80000001 : i32) : i32
  %leaf1 = llvm.call @jit.cpuid(%one, %zero) : (i32, i32) -> !registers
  %leaf7 = llvm.call @jit.leaf7(%zero) : (i32) -> !registers
  %leaf71 = llvm.call @jit.leaf7(%one) : (i32) -> !registers
  %extended = llvm.call @jit.cpuid(%high, %zero) : (i32, i32) -> !registers
  %leaf1_ecx = llvm.extractvalue %leaf1[2] : !registers
  %leaf7_ebx = llvm.extractvalue %leaf7[1] : !registers
  %leaf7_ecx = llvm.extractvalue %leaf7[2] : !registers
  %leaf7_edx = llvm.extractvalue %leaf7[3] : !registers
  %leaf71_eax = llvm.extractvalue %leaf71[0] : !registers
  %leaf71_edx = llvm.extractvalue %leaf71[3] : !registers
  %extended_ecx = llvm.extractvalue %extended[2] : !registers
  %xcr0 = llvm.call @jit.xcr0(%leaf1_ecx) : (i32) -> i32
  %0 = llvm.mlir.zero : !words
  %1 = llvm.insertvalue %leaf1_ecx, %0[0] : !words
  %2 = llvm.insertvalue %leaf7_ebx, %1[1] : !words
  %3 = llvm.insertvalue %leaf7_ecx, %2[2] : !words
  %4 = llvm.insertvalue %leaf7_edx, %3[3] : !words
  %5 = llvm.insertvalue %leaf71_eax, %4[4] : !words
  %6 = llvm.insertvalue %leaf71_edx, %5[5] : !words
  %7 = llvm.insertvalue %extended_ecx, %6[6] : !words
  %8 = llvm.insertvalue %xcr0, %7[7] : !words
  llvm.return %8 : !words
}
