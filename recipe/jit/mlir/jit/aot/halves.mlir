// The conversions that LLVM calls on x86 where it has no instruction. libgcc has f16's from GCC 12, and bf16's from 13.

llvm.func @__extendhfsf2(%half: f16) -> f32 {
  %short = llvm.bitcast %half : f16 to i16
  %bits = llvm.sext %short : i16 to i32
  %sign_bit = llvm.mlir.constant(0x80000000 : i32) : i32
  %rest = llvm.mlir.constant(0x7FFF : i32) : i32
  %sign = llvm.and %bits, %sign_bit : i32
  %size = llvm.and %bits, %rest : i32
  %thirteen = llvm.mlir.constant(13 : i32) : i32
  %moved = llvm.shl %size, %thirteen : i32
  %bias = llvm.mlir.constant(0x38000000 : i32) : i32
  %normal = llvm.add %moved, %bias : i32
  %endless = llvm.add %normal, %bias : i32
  // A subnormal number counts steps of 2^-24.
  %steps = llvm.sitofp %size : i32 to f32
  %step = llvm.mlir.constant(0x33800000 : f32) : f32
  %product = llvm.fmul %steps, %step : f32
  %subnormal = llvm.bitcast %product : f32 to i32
  %least = llvm.mlir.constant(0x400 : i32) : i32
  %infinity = llvm.mlir.constant(0x7C00 : i32) : i32
  %tiny = llvm.icmp "ult" %size, %least : i32
  %finite = llvm.icmp "ult" %size, %infinity : i32
  %large = llvm.select %finite, %normal, %endless : i1, i32
  %chosen = llvm.select %tiny, %subnormal, %large : i1, i32
  %signed = llvm.or %chosen, %sign : i32
  %result = llvm.bitcast %signed : i32 to f32
  llvm.return %result : f32
}

// Drops the low bits, rounding to nearest even.
llvm.func private @jit.round_off(%bits: i32, %count: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %kept = llvm.lshr %bits, %count : i32
  %odd = llvm.and %kept, %one : i32
  %unit = llvm.shl %one, %count : i32
  %half = llvm.lshr %unit, %one : i32
  %under_half = llvm.sub %half, %one : i32
  %nudge = llvm.add %under_half, %odd : i32
  %sum = llvm.add %bits, %nudge : i32
  %result = llvm.lshr %sum, %count : i32
  llvm.return %result : i32
}

llvm.func @__truncsfhf2(%single: f32) -> f16 {
  %magnitude = llvm.intr.fabs(%single) : (f32) -> f32
  %bits = llvm.bitcast %single : f32 to i32
  %size = llvm.bitcast %magnitude : f32 to i32
  %sixteen = llvm.mlir.constant(16 : i32) : i32
  %high_sign = llvm.xor %bits, %size : i32
  %sign = llvm.lshr %high_sign, %sixteen : i32
  %bias = llvm.mlir.constant(0x38000000 : i32) : i32
  %thirteen = llvm.mlir.constant(13 : i32) : i32
  %rebased = llvm.sub %size, %bias : i32
  %rounded = llvm.call @jit.round_off(%rebased, %thirteen) : (i32, i32) -> i32
  %infinity = llvm.mlir.constant(0x7C00 : i32) : i32
  %normal = llvm.intr.umin(%rounded, %infinity) : (i32, i32) -> i32
  // Beside one half, an f32 has steps of 2^-24, as a subnormal f16 has.
  %half = llvm.mlir.constant(0.5 : f32) : f32
  %half_bits = llvm.bitcast %half : f32 to i32
  %sum = llvm.fadd %magnitude, %half : f32
  %sum_bits = llvm.bitcast %sum : f32 to i32
  %subnormal = llvm.sub %sum_bits, %half_bits : i32
  %least = llvm.mlir.constant(0x38800000 : i32) : i32
  %tiny = llvm.icmp "ult" %size, %least : i32
  %number = llvm.select %tiny, %subnormal, %normal : i1, i32
  %is_nan = llvm.fcmp "uno" %single, %single : f32
  %nan = llvm.mlir.constant(0x7E00 : i32) : i32
  %chosen = llvm.select %is_nan, %nan, %number : i1, i32
  %signed = llvm.or %chosen, %sign : i32
  %short = llvm.trunc %signed : i32 to i16
  %result = llvm.bitcast %short : i16 to f16
  llvm.return %result : f16
}

// It returns its bf16 as an f16, in the same register, since LLVM might convert a bf16 by calling this again.
llvm.func @__truncsfbf2(%single: f32) -> f16 {
  %bits = llvm.bitcast %single : f32 to i32
  %sixteen = llvm.mlir.constant(16 : i32) : i32
  %number = llvm.call @jit.round_off(%bits, %sixteen) : (i32, i32) -> i32
  %top = llvm.lshr %bits, %sixteen : i32
  %quiet = llvm.mlir.constant(0x40 : i32) : i32
  %nan = llvm.or %top, %quiet : i32
  %is_nan = llvm.fcmp "uno" %single, %single : f32
  %chosen = llvm.select %is_nan, %nan, %number : i1, i32
  %short = llvm.trunc %chosen : i32 to i16
  %result = llvm.bitcast %short : i16 to f16
  llvm.return %result : f16
}
