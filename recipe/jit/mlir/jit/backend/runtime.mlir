// What every call runs under. Each function gets the call's state as a last argument, so that a failed
// assertion can return to the caller, and the end of the call can free whatever is still allocated.

// 0: a lock, 1: running tasks, 2: allocations, 3: their count, 4: room for them, 5: the calling thread,
// 6: the first failure's message, 7: the call's state if this is a task's, which uses only 5 and 8, 8: a jmp_buf.
!state = !llvm.struct<(i64, i64, ptr, i64, i64, i64, ptr, ptr, array<64 x i64>)>
!ptr = !llvm.ptr

llvm.func @malloc(i64) -> !ptr
llvm.func @aligned_alloc(i64, i64) -> !ptr
llvm.func @realloc(!ptr, i64) -> !ptr
llvm.func @free(!ptr)
llvm.func @puts(!ptr)
llvm.func @abort()
llvm.func @sched_yield() -> i32
llvm.func @pthread_self() -> i64
llvm.func @_setjmp(!ptr) -> i32 attributes {passthrough = ["returns_twice"]}
llvm.func @_longjmp(!ptr, i32)

llvm.mlir.global private constant @jit.exhausted("out of memory\00")

// For functions that foreign code calls, which get no state.
llvm.mlir.global private @jit.nobody() : !state {
  %zero = llvm.mlir.zero : !state
  llvm.return %zero : !state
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
  %blank = llvm.mlir.zero : !llvm.array<7 x i64>
  llvm.store %blank, %state : !llvm.array<7 x i64>, !ptr
  %self = llvm.call @pthread_self() : () -> i64
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  llvm.store %self, %thread_at : i64, !ptr
  %outer_at = llvm.getelementptr %state[0, 7] : (!ptr) -> !ptr, !state
  llvm.store %outer, %outer_at : !ptr, !ptr
  %buffer = llvm.getelementptr %state[0, 8] : (!ptr) -> !ptr, !state
  llvm.return %buffer : !ptr
}

llvm.func private @jit.healthy(%state: !ptr) -> i1 {
  %null = llvm.mlir.zero : !ptr
  %message_at = llvm.getelementptr %state[0, 6] : (!ptr) -> !ptr, !state
  %message = llvm.load %message_at atomic monotonic {alignment = 8} : !ptr -> !ptr
  %none = llvm.icmp "eq" %message, %null : !ptr
  llvm.return %none : i1
}

// Only the state's own thread can jump back. Another does what upstream's lowering does.
llvm.func private @jit.fail(%message: !ptr, %state: !ptr) attributes {no_inline} {
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  %thread = llvm.load %thread_at : !ptr -> i64
  %self = llvm.call @pthread_self() : () -> i64
  %same = llvm.icmp "eq" %thread, %self : i64
  llvm.cond_br %same, ^jump, ^abort
^jump:
  %null = llvm.mlir.zero : !ptr
  %root = llvm.call @jit.root(%state) : (!ptr) -> !ptr
  %message_at = llvm.getelementptr %root[0, 6] : (!ptr) -> !ptr, !state
  %earlier = llvm.cmpxchg %message_at, %null, %message monotonic monotonic : !ptr, !ptr
  %buffer = llvm.getelementptr %state[0, 8] : (!ptr) -> !ptr, !state
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.call @_longjmp(%buffer, %one) : (!ptr, i32) -> ()
  llvm.unreachable
^abort:
  llvm.call @puts(%message) : (!ptr) -> ()
  llvm.call @abort() : () -> ()
  llvm.unreachable
}

llvm.func private @jit.track(%block: !ptr, %own: !ptr) {
  %state = llvm.call @jit.root(%own) : (!ptr) -> !ptr
  %null = llvm.mlir.zero : !ptr
  %one = llvm.mlir.constant(1) : i64
  %none = llvm.icmp "eq" %block, %null : !ptr
  llvm.cond_br %none, ^fail, ^look
^look:
  llvm.call @jit.lock(%state) : (!ptr) -> ()
  %list_at = llvm.getelementptr %state[0, 2] : (!ptr) -> !ptr, !state
  %count_at = llvm.getelementptr %state[0, 3] : (!ptr) -> !ptr, !state
  %room_at = llvm.getelementptr %state[0, 4] : (!ptr) -> !ptr, !state
  %list = llvm.load %list_at : !ptr -> !ptr
  %count = llvm.load %count_at : !ptr -> i64
  %room = llvm.load %room_at : !ptr -> i64
  %full = llvm.icmp "eq" %count, %room : i64
  llvm.cond_br %full, ^grow, ^add(%list : !ptr)
^grow:
  %eight = llvm.mlir.constant(8) : i64
  %half = llvm.add %room, %eight : i64
  %more = llvm.add %half, %half : i64
  %bytes = llvm.mul %more, %eight : i64
  %longer = llvm.call @realloc(%list, %bytes) : (!ptr, i64) -> !ptr
  %refused = llvm.icmp "eq" %longer, %null : !ptr
  llvm.cond_br %refused, ^undo, ^grown
^grown:
  llvm.store %longer, %list_at : !ptr, !ptr
  llvm.store %more, %room_at : i64, !ptr
  llvm.br ^add(%longer : !ptr)
^add(%base: !ptr):
  %slot = llvm.getelementptr %base[%count] : (!ptr, i64) -> !ptr, !ptr
  llvm.store %block, %slot : !ptr, !ptr
  %next = llvm.add %count, %one : i64
  llvm.store %next, %count_at : i64, !ptr
  llvm.call @jit.unlock(%state) : (!ptr) -> ()
  llvm.return
^undo:
  llvm.call @jit.unlock(%state) : (!ptr) -> ()
  llvm.call @free(%block) : (!ptr) -> ()
  llvm.br ^fail
^fail:
  %message = llvm.mlir.addressof @jit.exhausted : !ptr
  llvm.call @jit.fail(%message, %own) : (!ptr, !ptr) -> ()
  llvm.unreachable
}

// Takes a block off the list. Gives it back, or null if this call did not allocate it.
llvm.func private @jit.release(%block: !ptr, %own: !ptr) -> !ptr attributes {no_inline} {
  %state = llvm.call @jit.root(%own) : (!ptr) -> !ptr
  %null = llvm.mlir.zero : !ptr
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  llvm.call @jit.lock(%state) : (!ptr) -> ()
  %list_at = llvm.getelementptr %state[0, 2] : (!ptr) -> !ptr, !state
  %count_at = llvm.getelementptr %state[0, 3] : (!ptr) -> !ptr, !state
  %list = llvm.load %list_at : !ptr -> !ptr
  %count = llvm.load %count_at : !ptr -> i64
  llvm.br ^search(%count : i64)
^search(%left: i64):
  %absent = llvm.icmp "eq" %left, %zero : i64
  llvm.cond_br %absent, ^done(%null : !ptr), ^compare
^compare:
  %index = llvm.sub %left, %one : i64
  %slot = llvm.getelementptr %list[%index] : (!ptr, i64) -> !ptr, !ptr
  %entry = llvm.load %slot : !ptr -> !ptr
  %found = llvm.icmp "eq" %entry, %block : !ptr
  llvm.cond_br %found, ^remove, ^search(%index : i64)
^remove:
  %fewer = llvm.sub %count, %one : i64
  %last_at = llvm.getelementptr %list[%fewer] : (!ptr, i64) -> !ptr, !ptr
  %last = llvm.load %last_at : !ptr -> !ptr
  llvm.store %last, %slot : !ptr, !ptr
  llvm.store %fewer, %count_at : i64, !ptr
  llvm.br ^done(%block : !ptr)
^done(%result: !ptr):
  llvm.call @jit.unlock(%state) : (!ptr) -> ()
  llvm.return %result : !ptr
}

llvm.func private @jit.malloc(%size: i64, %state: !ptr) -> (!ptr {llvm.noalias}) attributes {no_inline} {
  %block = llvm.call @malloc(%size) : (i64) -> !ptr
  llvm.call @jit.track(%block, %state) : (!ptr, !ptr) -> ()
  llvm.return %block : !ptr
}

llvm.func private @jit.aligned_alloc(%alignment: i64, %size: i64, %state: !ptr) -> (!ptr {llvm.noalias})
    attributes {no_inline} {
  %block = llvm.call @aligned_alloc(%alignment, %size) : (i64, i64) -> !ptr
  llvm.call @jit.track(%block, %state) : (!ptr, !ptr) -> ()
  llvm.return %block : !ptr
}

llvm.func private @jit.free(%block: !ptr, %state: !ptr) attributes {no_inline} {
  %ignored = llvm.call @jit.release(%block, %state) : (!ptr, !ptr) -> !ptr
  llvm.call @free(%block) : (!ptr) -> ()
  llvm.return
}

// A coroutine's frame lives as long as its task, so counting frames counts tasks.
llvm.func private @jit.start_task(%alignment: i64, %size: i64, %state: !ptr) -> !ptr {
  %one = llvm.mlir.constant(1) : i64
  %tasks = llvm.getelementptr %state[0, 1] : (!ptr) -> !ptr, !state
  %ignored = llvm.atomicrmw add %tasks, %one monotonic : !ptr, i64
  %frame = llvm.call @aligned_alloc(%alignment, %size) : (i64, i64) -> !ptr
  llvm.return %frame : !ptr
}

llvm.func private @jit.end_task(%frame: !ptr, %state: !ptr) {
  %one = llvm.mlir.constant(1) : i64
  %tasks = llvm.getelementptr %state[0, 1] : (!ptr) -> !ptr, !state
  llvm.call @free(%frame) : (!ptr) -> ()
  %ignored = llvm.atomicrmw sub %tasks, %one release : !ptr, i64
  llvm.return
}

llvm.func private @jit.wait(%state: !ptr) {
  %zero = llvm.mlir.constant(0) : i64
  %tasks_at = llvm.getelementptr %state[0, 1] : (!ptr) -> !ptr, !state
  llvm.br ^look
^look:
  %tasks = llvm.load %tasks_at atomic acquire {alignment = 8} : !ptr -> i64
  %idle = llvm.icmp "eq" %tasks, %zero : i64
  llvm.cond_br %idle, ^done, ^wait
^wait:
  %ignored = llvm.call @sched_yield() : () -> i32
  llvm.br ^look
^done:
  llvm.return
}

// A task that nobody awaited fails the call too.
llvm.func private @jit.join(%state: !ptr) {
  llvm.call @jit.wait(%state) : (!ptr) -> ()
  %healthy = llvm.call @jit.healthy(%state) : (!ptr) -> i1
  llvm.cond_br %healthy, ^done, ^fail
^fail:
  %no_news = llvm.mlir.zero : !ptr
  llvm.call @jit.fail(%no_news, %state) : (!ptr, !ptr) -> ()
  llvm.unreachable
^done:
  llvm.return
}

// Calls body(frame, state). Gives null, or the message of the failure.
llvm.func private @jit.run(%body: !ptr, %frame: !ptr, %sweep: i1) -> !ptr attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %state = llvm.alloca %one x !state {alignment = 16} : (i64) -> !ptr
  %null = llvm.mlir.zero : !ptr
  %buffer = llvm.call @jit.enter(%state, %null) : (!ptr, !ptr) -> !ptr
  %jumped = llvm.call @_setjmp(%buffer) : (!ptr) -> i32
  %failed = llvm.trunc %jumped : i32 to i1
  llvm.cond_br %failed, ^finish, ^call
^call:
  llvm.call %body(%frame, %state) : !ptr, (!ptr, !ptr) -> ()
  llvm.br ^finish
^finish:
  llvm.call @jit.wait(%state) : (!ptr) -> ()
  %list_at = llvm.getelementptr %state[0, 2] : (!ptr) -> !ptr, !state
  %count_at = llvm.getelementptr %state[0, 3] : (!ptr) -> !ptr, !state
  %list = llvm.load %list_at : !ptr -> !ptr
  %count = llvm.load %count_at : !ptr -> i64
  llvm.cond_br %sweep, ^next(%count : i64), ^done
^next(%left: i64):
  %empty = llvm.icmp "eq" %left, %zero : i64
  llvm.cond_br %empty, ^done, ^free
^free:
  %index = llvm.sub %left, %one : i64
  %slot = llvm.getelementptr %list[%index] : (!ptr, i64) -> !ptr, !ptr
  %block = llvm.load %slot : !ptr -> !ptr
  llvm.call @free(%block) : (!ptr) -> ()
  llvm.br ^next(%index : i64)
^done:
  llvm.call @free(%list) : (!ptr) -> ()
  %message_at = llvm.getelementptr %state[0, 6] : (!ptr) -> !ptr, !state
  %message = llvm.load %message_at : !ptr -> !ptr
  llvm.return %message : !ptr
}

// Runs body unless an earlier call has completed it. Other threads wait.
llvm.mlir.global private @jit.once.lock(0) : i64
llvm.mlir.global private @jit.once.done(0) : i64
llvm.func private @jit.once(%body: !ptr) -> !ptr {
  %null = llvm.mlir.zero : !ptr
  %zero = llvm.mlir.constant(0) : i64
  %true = llvm.mlir.constant(true) : i1
  %lock = llvm.mlir.addressof @jit.once.lock : !ptr
  %done_at = llvm.mlir.addressof @jit.once.done : !ptr
  llvm.call @jit.lock(%lock) : (!ptr) -> ()
  %done = llvm.load %done_at : !ptr -> i64
  %first = llvm.icmp "eq" %done, %zero : i64
  llvm.cond_br %first, ^run, ^leave(%null : !ptr)
^run:
  %message = llvm.call @jit.run(%body, %null, %true) : (!ptr, !ptr, i1) -> !ptr
  %succeeded = llvm.icmp "eq" %message, %null : !ptr
  %flag = llvm.zext %succeeded : i1 to i64
  llvm.store %flag, %done_at : i64, !ptr
  llvm.br ^leave(%message : !ptr)
^leave(%result: !ptr):
  llvm.call @jit.unlock(%lock) : (!ptr) -> ()
  llvm.return %result : !ptr
}
