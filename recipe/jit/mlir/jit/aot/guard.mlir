// What an export asks before each call. guard.py adds the message, jit.lacking, and jit.lists_none, which completes it.

!ptr = !llvm.ptr

llvm.mlir.global private @jit.fit(0 : i8) : i8

// Gives null, or the message. Threads that come here together all write the same bytes.
llvm.func private @jit.lacks() -> !ptr {
  %fit_at = llvm.mlir.addressof @jit.fit : !ptr
  %fit = llvm.load %fit_at atomic monotonic {alignment = 1} : !ptr -> i8
  %known = llvm.trunc %fit : i8 to i1
  llvm.cond_br %known, ^pass, ^look
^look:
  %none = llvm.call @jit.lists_none() : () -> i1
  llvm.cond_br %none, ^keep, ^refuse
^keep:
  %one = llvm.mlir.constant(1 : i8) : i8
  llvm.store %one, %fit_at atomic monotonic {alignment = 1} : i8, !ptr
  llvm.br ^pass
^pass:
  %null = llvm.mlir.zero : !ptr
  llvm.return %null : !ptr
^refuse:
  %message = llvm.mlir.addressof @jit.lacking : !ptr
  llvm.return %message : !ptr
}

// Appends a feature's name to the message, unless the processor has it. Gives the new end.
llvm.func private @jit.list(%has: i1, %name: !ptr, %length: i64, %end: !ptr) -> !ptr attributes {no_inline} {
  llvm.cond_br %has, ^done(%end : !ptr), ^append
^append:
  "llvm.intr.memcpy"(%end, %name, %length) <{isVolatile = false}> : (!ptr, !ptr, i64) -> ()
  %further = llvm.getelementptr %end[%length] : (!ptr, i64) -> !ptr, i8
  llvm.br ^done(%further : !ptr)
^done(%result: !ptr):
  llvm.return %result : !ptr
}
