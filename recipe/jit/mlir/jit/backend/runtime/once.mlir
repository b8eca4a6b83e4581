// Runs body unless an earlier call has completed it. Other threads wait.

llvm.func @getpid() -> i32

llvm.mlir.global private constant @jit.reentered("a signal's handler called the program during its first call\00")
llvm.mlir.global private @jit.once.done(0) : i64
// The lock is the holder's process, so that a forked child can take it from a thread that it lacks.
llvm.mlir.global private @jit.once.process(0 : i32) : i32
llvm.mlir.global private @jit.once.thread(0) : i64

llvm.func private @jit.once(%body: !ptr, %state: !ptr) attributes {no_inline} {
  %null = llvm.mlir.zero : !ptr
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %done_at = llvm.mlir.addressof @jit.once.done : !ptr
  %process_at = llvm.mlir.addressof @jit.once.process : !ptr
  %thread_at = llvm.mlir.addressof @jit.once.thread : !ptr
  %done = llvm.load %done_at atomic acquire {alignment = 8} : !ptr -> i64
  %first = llvm.icmp "eq" %done, %zero : i64
  llvm.cond_br %first, ^try(%zero : i64), ^leave
^try(%turn: i64):
  %process = llvm.call @getpid() : () -> i32
  %self = llvm.call @pthread_self() : () -> i64
  %holder = llvm.atomicrmw xchg %process_at, %process acquire : !ptr, i32
  %taken = llvm.icmp "eq" %holder, %process : i32
  llvm.cond_br %taken, ^contend, ^held
^contend:
  %thread = llvm.load %thread_at atomic monotonic {alignment = 8} : !ptr -> i64
  %nested = llvm.icmp "eq" %thread, %self : i64
  %reentered = llvm.mlir.addressof @jit.reentered : !ptr
  llvm.cond_br %nested, ^fail(%reentered : !ptr), ^wait
^wait:
  llvm.call @jit.pause(%turn, %state) : (i64, !ptr) -> ()
  llvm.call @jit.follow(%state) : (!ptr) -> ()
  %next = llvm.add %turn, %one : i64
  llvm.br ^try(%next : i64)
^held:
  llvm.store %self, %thread_at atomic monotonic {alignment = 8} : i64, !ptr
  %meanwhile = llvm.load %done_at : !ptr -> i64
  %needed = llvm.icmp "eq" %meanwhile, %zero : i64
  llvm.cond_br %needed, ^run, ^unlock(%null : !ptr)
^run:
  %true = llvm.mlir.constant(true) : i1
  %outcome = llvm.call @jit.run(%body, %null, %true) : (!ptr, !ptr, i1) -> !ptr
  llvm.br ^unlock(%outcome : !ptr)
^unlock(%message: !ptr):
  %succeeded = llvm.icmp "eq" %message, %null : !ptr
  %flag = llvm.zext %succeeded : i1 to i64
  %nobody = llvm.mlir.constant(0 : i32) : i32
  llvm.store %flag, %done_at atomic release {alignment = 8} : i64, !ptr
  llvm.store %zero, %thread_at atomic monotonic {alignment = 8} : i64, !ptr
  llvm.store %nobody, %process_at atomic release {alignment = 4} : i32, !ptr
  llvm.cond_br %succeeded, ^leave, ^fail(%message : !ptr)
^fail(%failure: !ptr):
  llvm.call @jit.fail(%failure, %state) : (!ptr, !ptr) -> ()
  llvm.unreachable
^leave:
  llvm.return
}
