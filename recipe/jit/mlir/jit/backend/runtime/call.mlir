// What every call runs under. Each function gets the call's state as a last argument, so that a failed
// assertion can return to the caller, and the end of the call can free whatever is still allocated.

// 0: a lock, 1: running tasks, 2: allocations, 3: their count, 4: room for them, 5: the calling thread,
// 6: the first failure's message, 7: the call's state if this is a task's, 8: work since the last poll,
// 9: how far down the stack is known to reach, 10: when Python was last asked for signals,
// 11: the last thread that the call started, 12: the call's workspace, 13: its first loan,
// 14: the highest end that a loan has had, 15: a jmp_buf. A task's state uses only 5, 7, 8, 9 and 15.
!state = !llvm.struct<(i64, i64, ptr, i64, i64, i64, ptr, ptr, i64, i64, i64, i64, ptr, ptr, i64, array<64 x i64>)>
// What calling/host.py says of the process. 0: Python's main thread, 1: running calls, 2: whether Python is exiting,
// 3: whether to avoid the async runtime's threads, 4: whether they have been used, 5: 9 of the main thread's states,
// 6 to 8: an exception, 9 to 12: functions of Python's, 13 to 17: functions of pthreads, or null.
!host = !llvm.array<18 x i64>
!ptr = !llvm.ptr

llvm.func @puts(!ptr)
llvm.func @abort()
llvm.func @sched_yield() -> i32
llvm.func @pthread_self() -> i64
llvm.func @_setjmp(!ptr) -> i32 attributes {passthrough = ["returns_twice"]}
llvm.func @_longjmp(!ptr, i32)

llvm.mlir.global private constant @jit.closing("jit: Python is exiting\00")
llvm.mlir.global private constant @jit.aborted("abort() was called\00")

// For functions that foreign code calls, which get no state.
llvm.mlir.global private @jit.nobody() : !state {
  %zero = llvm.mlir.zero : !state
  llvm.return %zero : !state
}

// An exported program keeps this blank host.
llvm.mlir.global private @jit.alone(dense<0> : tensor<18xi64>) : !host
llvm.mlir.global private @jit.process() : !ptr {
  %alone = llvm.mlir.addressof @jit.alone : !ptr
  llvm.return %alone : !ptr
}

// Takes the addresses of the host and of the slots for workspaces.
llvm.func @jit.attach(%addresses: !ptr) {
  %both = llvm.load %addresses : !ptr -> !llvm.array<2 x ptr>
  %host = llvm.extractvalue %both[0] : !llvm.array<2 x ptr>
  %slots = llvm.extractvalue %both[1] : !llvm.array<2 x ptr>
  %slots_at = llvm.mlir.addressof @jit.slots : !ptr
  llvm.store %slots, %slots_at : !ptr, !ptr
  %process = llvm.mlir.addressof @jit.process : !ptr
  llvm.store %host, %process : !ptr, !ptr
  llvm.return
}

// Gives the address of one of the host's words.
llvm.func private @jit.host(%word: i64) -> !ptr {
  %process = llvm.mlir.addressof @jit.process : !ptr
  %host = llvm.load %process : !ptr -> !ptr
  %at = llvm.getelementptr %host[%word] : (!ptr, i64) -> !ptr, i64
  llvm.return %at : !ptr
}

llvm.func private @jit.lock(%lock: !ptr) {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  llvm.br ^try
^try:
  %was = llvm.atomicrmw xchg %lock, %one acquire : !ptr, i64
  %taken = llvm.icmp "ne" %was, %zero : i64
  llvm.cond_br %taken, ^wait, ^done
^wait:
  %ignored = llvm.call @sched_yield() : () -> i32
  llvm.br ^try
^done:
  llvm.return
}

llvm.func private @jit.unlock(%lock: !ptr) {
  %zero = llvm.mlir.constant(0) : i64
  llvm.store %zero, %lock atomic release {alignment = 8} : i64, !ptr
  llvm.return
}

llvm.func private @jit.root(%state: !ptr) -> !ptr {
  %null = llvm.mlir.zero : !ptr
  %outer_at = llvm.getelementptr %state[0, 7] : (!ptr) -> !ptr, !state
  %outer = llvm.load %outer_at : !ptr -> !ptr
  %outermost = llvm.icmp "eq" %outer, %null : !ptr
  %root = llvm.select %outermost, %state, %outer : i1, !ptr
  llvm.return %root : !ptr
}

// Starts a state for this thread, and gives its jmp_buf.
llvm.func private @jit.enter(%state: !ptr, %outer: !ptr) -> !ptr {
  %blank = llvm.mlir.zero : !llvm.array<15 x i64>
  llvm.store %blank, %state : !llvm.array<15 x i64>, !ptr
  %self = llvm.call @pthread_self() : () -> i64
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  llvm.store %self, %thread_at : i64, !ptr
  %outer_at = llvm.getelementptr %state[0, 7] : (!ptr) -> !ptr, !state
  llvm.store %outer, %outer_at : !ptr, !ptr
  %here = llvm.ptrtoint %state : !ptr to i64
  %granted = llvm.mlir.constant(8192) : i64
  %floor = llvm.sub %here, %granted : i64
  %floor_at = llvm.getelementptr %state[0, 9] : (!ptr) -> !ptr, !state
  llvm.store %floor, %floor_at : i64, !ptr
  %buffer = llvm.getelementptr %state[0, 15] : (!ptr) -> !ptr, !state
  llvm.return %buffer : !ptr
}

// Whether Python is exiting, on another thread than this.
llvm.func private @jit.dismissed(%self: i64) -> i1 {
  %zero = llvm.mlir.constant(0) : i64
  %host = llvm.call @jit.host(%zero) : (i64) -> !ptr
  %main = llvm.load %host : !ptr -> i64
  %closing_at = llvm.getelementptr %host[0, 2] : (!ptr) -> !ptr, !host
  %closing = llvm.load %closing_at atomic seq_cst {alignment = 8} : !ptr -> i64
  %exiting = llvm.icmp "ne" %closing, %zero : i64
  %other = llvm.icmp "ne" %main, %self : i64
  %both = llvm.and %exiting, %other : i1
  llvm.return %both : i1
}

// Only the state's own thread can jump back. Another does what upstream's lowering does.
llvm.func private @jit.fail(%message: !ptr, %state: !ptr) attributes {no_inline} {
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  %thread = llvm.load %thread_at : !ptr -> i64
  %self = llvm.call @pthread_self() : () -> i64
  %same = llvm.icmp "eq" %thread, %self : i64
  llvm.cond_br %same, ^record, ^abort
^record:
  %null = llvm.mlir.zero : !ptr
  %root = llvm.call @jit.root(%state) : (!ptr) -> !ptr
  %message_at = llvm.getelementptr %root[0, 6] : (!ptr) -> !ptr, !state
  %earlier = llvm.cmpxchg %message_at, %null, %message monotonic monotonic : !ptr, !ptr
  %outermost = llvm.icmp "eq" %root, %state : !ptr
  llvm.cond_br %outermost, ^wait, ^jump
^wait:  // Tasks may be using the stack that the jump gives up.
  llvm.call @jit.wait(%state) : (!ptr) -> ()
  llvm.br ^jump
^jump:
  %buffer = llvm.getelementptr %state[0, 15] : (!ptr) -> !ptr, !state
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.call @_longjmp(%buffer, %one) : (!ptr, i32) -> ()
  llvm.unreachable
^abort:
  llvm.call @puts(%message) : (!ptr) -> ()
  llvm.call @abort() : () -> ()
  llvm.unreachable
}

// Stands for the source's own call of abort.
llvm.func private @jit.abort(%state: !ptr) {
  %message = llvm.mlir.addressof @jit.aborted : !ptr
  llvm.call @jit.fail(%message, %state) : (!ptr, !ptr) -> ()
  llvm.unreachable
}

// Fails if another thread of the call has.
llvm.func private @jit.follow(%state: !ptr) {
  %null = llvm.mlir.zero : !ptr
  %root = llvm.call @jit.root(%state) : (!ptr) -> !ptr
  %message_at = llvm.getelementptr %root[0, 6] : (!ptr) -> !ptr, !state
  %message = llvm.load %message_at atomic monotonic {alignment = 8} : !ptr -> !ptr
  %none = llvm.icmp "eq" %message, %null : !ptr
  llvm.cond_br %none, ^done, ^fail
^fail:
  llvm.call @jit.fail(%message, %state) : (!ptr, !ptr) -> ()
  llvm.unreachable
^done:
  llvm.return
}

// Calls body(frame, state). Gives null, or the message of the failure.
llvm.func private @jit.run(%body: !ptr, %frame: !ptr, %sweep: i1) -> !ptr attributes {no_inline} {
  %one = llvm.mlir.constant(1) : i64
  %state = llvm.alloca %one x !state {alignment = 16} : (i64) -> !ptr
  %null = llvm.mlir.zero : !ptr
  %buffer = llvm.call @jit.enter(%state, %null) : (!ptr, !ptr) -> !ptr
  %message_at = llvm.getelementptr %state[0, 6] : (!ptr) -> !ptr, !state
  %calls = llvm.call @jit.host(%one) : (i64) -> !ptr
  %before = llvm.atomicrmw add %calls, %one seq_cst : !ptr, i64
  %self = llvm.call @pthread_self() : () -> i64
  %late = llvm.call @jit.dismissed(%self) : (i64) -> i1
  llvm.cond_br %late, ^refuse, ^start
^refuse:
  %closing = llvm.mlir.addressof @jit.closing : !ptr
  llvm.store %closing, %message_at : !ptr, !ptr
  llvm.br ^finish
^start:
  %jumped = llvm.call @_setjmp(%buffer) : (!ptr) -> i32
  %failed = llvm.trunc %jumped : i32 to i1
  llvm.cond_br %failed, ^finish, ^call
^call:
  llvm.call %body(%frame, %state) : !ptr, (!ptr, !ptr) -> ()
  llvm.br ^finish
^finish:
  llvm.call @jit.sweep(%state, %sweep) : (!ptr, i1) -> ()
  llvm.call @jit.settle(%state) : (!ptr) -> ()
  %after = llvm.atomicrmw sub %calls, %one release : !ptr, i64
  %message = llvm.load %message_at : !ptr -> !ptr
  llvm.return %message : !ptr
}
