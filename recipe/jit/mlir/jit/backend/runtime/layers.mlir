// The timers of a profile. 0: when the running layer began, 1: its number, from 2: the nanoseconds of each layer.
llvm.mlir.global @jit.times() : i64

llvm.func private @jit.charge(%next: i64, %state: !ptr) attributes {no_inline} {
  %now = llvm.call @jit.now() : () -> i64
  %times = llvm.mlir.addressof @jit.times : !ptr
  %layer_at = llvm.getelementptr %times[1] : (!ptr) -> !ptr, i64
  %totals = llvm.getelementptr %times[2] : (!ptr) -> !ptr, i64
  %began = llvm.load %times : !ptr -> i64
  %layer = llvm.load %layer_at : !ptr -> i64
  %total_at = llvm.getelementptr %totals[%layer] : (!ptr, i64) -> !ptr, i64
  %total = llvm.load %total_at : !ptr -> i64
  %spent = llvm.sub %now, %began : i64
  %more = llvm.add %total, %spent : i64
  llvm.store %more, %total_at : i64, !ptr
  llvm.store %now, %times : i64, !ptr
  llvm.store %next, %layer_at : i64, !ptr
  llvm.return
}
