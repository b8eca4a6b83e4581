// A long call lets Python run its signal handlers. If one raises, the call fails, and the host keeps the exception.

llvm.func @clock_gettime(i32, !ptr) -> i32
llvm.func @usleep(i32) -> i32

llvm.mlir.global private constant @jit.interrupted("jit: a signal's handler raised\00")

// In nanoseconds. Only the wall clock has the same number on every system, and a jump in it is harmless.
llvm.func private @jit.now() -> i64 {
  %two = llvm.mlir.constant(2) : i64
  %time = llvm.alloca %two x i64 : (i64) -> !ptr
  %wall = llvm.mlir.constant(0 : i32) : i32
  %ignored = llvm.call @clock_gettime(%wall, %time) : (i32, !ptr) -> i32
  %fraction_at = llvm.getelementptr %time[1] : (!ptr) -> !ptr, i64
  %seconds = llvm.load %time : !ptr -> i64
  %fraction = llvm.load %fraction_at : !ptr -> i64
  %billion = llvm.mlir.constant(1000000000) : i64
  %whole = llvm.mul %seconds, %billion : i64
  %now = llvm.add %whole, %fraction : i64
  llvm.return %now : i64
}

// On the main thread. A callback written in Python would not do: a handler can raise before its first line.
llvm.func private @jit.ask(%host: !ptr, %message_at: !ptr) {
  %functions_at = llvm.getelementptr %host[0, 9] : (!ptr) -> !ptr, !host
  %functions = llvm.load %functions_at : !ptr -> !llvm.array<4 x ptr>
  %take_gil = llvm.extractvalue %functions[0] : !llvm.array<4 x ptr>
  %check_signals = llvm.extractvalue %functions[1] : !llvm.array<4 x ptr>
  %fetch = llvm.extractvalue %functions[2] : !llvm.array<4 x ptr>
  %release_gil = llvm.extractvalue %functions[3] : !llvm.array<4 x ptr>
  %gil = llvm.call %take_gil() : !ptr, () -> i32
  %status = llvm.call %check_signals() : !ptr, () -> i32
  %raised = llvm.trunc %status : i32 to i1
  llvm.cond_br %raised, ^keep, ^done
^keep:
  %type = llvm.getelementptr %host[0, 6] : (!ptr) -> !ptr, !host
  %value = llvm.getelementptr %host[0, 7] : (!ptr) -> !ptr, !host
  %traceback = llvm.getelementptr %host[0, 8] : (!ptr) -> !ptr, !host
  llvm.call %fetch(%type, %value, %traceback) : !ptr, (!ptr, !ptr, !ptr) -> ()
  // This replaces any other failure, or the exception would be lost.
  %interrupted = llvm.mlir.addressof @jit.interrupted : !ptr
  llvm.store %interrupted, %message_at atomic monotonic {alignment = 8} : !ptr, !ptr
  llvm.br ^done
^done:
  llvm.call %release_gil(%gil) : !ptr, (i32) -> ()
  llvm.return
}

// Marks the call as failed if it should stop. Taking the GIL can cost 5 ms, so Python is asked every 200 ms.
llvm.func private @jit.watch(%own: !ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %null = llvm.mlir.zero : !ptr
  %state = llvm.call @jit.root(%own) : (!ptr) -> !ptr
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  %message_at = llvm.getelementptr %state[0, 6] : (!ptr) -> !ptr, !state
  %asked_at = llvm.getelementptr %state[0, 10] : (!ptr) -> !ptr, !state
  %thread = llvm.load %thread_at : !ptr -> i64
  %message = llvm.load %message_at atomic monotonic {alignment = 8} : !ptr -> !ptr
  %self = llvm.call @pthread_self() : () -> i64
  %calling = llvm.icmp "eq" %thread, %self : i64
  %healthy = llvm.icmp "eq" %message, %null : !ptr
  %watching = llvm.and %calling, %healthy : i1
  llvm.cond_br %watching, ^choose, ^done
^choose:
  %host = llvm.call @jit.host(%zero) : (i64) -> !ptr
  %main = llvm.load %host : !ptr -> i64
  %on_main = llvm.icmp "eq" %main, %self : i64
  llvm.cond_br %on_main, ^main, ^other
^other:
  %late = llvm.call @jit.dismissed(%self) : (i64) -> i1
  llvm.cond_br %late, ^close, ^done
^close:
  %closing = llvm.mlir.addressof @jit.closing : !ptr
  llvm.store %closing, %message_at atomic monotonic {alignment = 8} : !ptr, !ptr
  llvm.return
^main:
  %asked = llvm.load %asked_at : !ptr -> i64
  %first = llvm.icmp "eq" %asked, %zero : i64
  llvm.cond_br %first, ^stamp, ^compare
^compare:
  %now = llvm.call @jit.now() : () -> i64
  %passed = llvm.sub %now, %asked : i64
  %period = llvm.mlir.constant(200000000) : i64
  %due = llvm.icmp "ugt" %passed, %period : i64
  llvm.cond_br %due, ^ask, ^done
^ask:
  llvm.call @jit.ask(%host, %message_at) : (!ptr, !ptr) -> ()
  llvm.br ^stamp
^stamp:
  %then = llvm.call @jit.now() : () -> i64
  llvm.store %then, %asked_at : i64, !ptr
  llvm.br ^done
^done:
  llvm.return
}

llvm.func private @jit.poll(%state: !ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %work_at = llvm.getelementptr %state[0, 8] : (!ptr) -> !ptr, !state
  llvm.store %zero, %work_at : i64, !ptr
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  %thread = llvm.load %thread_at : !ptr -> i64
  %self = llvm.call @pthread_self() : () -> i64
  %can_fail = llvm.icmp "eq" %thread, %self : i64
  llvm.cond_br %can_fail, ^watch, ^done
^watch:
  llvm.call @jit.watch(%state) : (!ptr) -> ()
  llvm.call @jit.follow(%state) : (!ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

// Precedes a callback, in which a handler would otherwise run too early for its exception to be caught.
llvm.func private @jit.poll_now(%state: !ptr) {
  %long_ago = llvm.mlir.constant(1) : i64
  %asked_at = llvm.getelementptr %state[0, 10] : (!ptr) -> !ptr, !state
  llvm.store %long_ago, %asked_at : i64, !ptr
  llvm.call @jit.poll(%state) : (!ptr) -> ()
  llvm.return
}

// Counts work, in ops. The period is polling.py's.
llvm.func private @jit.tick(%work: i64, %state: !ptr) attributes {always_inline} {
  %work_at = llvm.getelementptr %state[0, 8] : (!ptr) -> !ptr, !state
  %before = llvm.load %work_at : !ptr -> i64
  %after = llvm.add %before, %work : i64
  llvm.store %after, %work_at : i64, !ptr
  %period = llvm.mlir.constant(8388608) : i64
  %due = llvm.icmp "uge" %after, %period : i64
  llvm.cond_br %due weights([1, 100000]), ^poll, ^done
^poll:
  llvm.call @jit.poll(%state) : (!ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

// One turn of a wait for another thread. Most waits are short, and only yield.
llvm.func private @jit.pause(%turn: i64, %state: !ptr) {
  %many = llvm.mlir.constant(4000) : i64
  %early = llvm.icmp "ult" %turn, %many : i64
  llvm.call @jit.watch(%state) : (!ptr) -> ()
  llvm.cond_br %early, ^yield, ^sleep
^yield:
  %yielded = llvm.call @sched_yield() : () -> i32
  llvm.return
^sleep:
  %microseconds = llvm.mlir.constant(50 : i32) : i32
  %slept = llvm.call @usleep(%microseconds) : (i32) -> i32
  llvm.return
}

// Waits until other threads have brought a count to 0. A failure of the call makes them hurry.
llvm.func private @jit.await(%count_at: !ptr, %state: !ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  llvm.br ^look(%zero : i64)
^look(%turn: i64):
  %count = llvm.load %count_at atomic acquire {alignment = 8} : !ptr -> i64
  %idle = llvm.icmp "eq" %count, %zero : i64
  llvm.cond_br %idle, ^done, ^wait
^wait:
  llvm.call @jit.pause(%turn, %state) : (i64, !ptr) -> ()
  %next = llvm.add %turn, %one : i64
  llvm.br ^look(%next : i64)
^done:
  llvm.return
}
