// Tasks: the async dialect's coroutines, and the shares of a parallel loop if there is no OpenMP.

llvm.func @mlirAsyncRuntimeExecute(!ptr, !ptr)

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

// The thread of a task that has no pool. It joins the one before it, so joining the last joins them all.
!cell = !llvm.struct<(ptr, ptr, i64)>
llvm.func private @jit.thread(%cell: !ptr) -> !ptr {
  %contents = llvm.load %cell : !ptr -> !cell
  llvm.call @free(%cell) : (!ptr) -> ()
  %resume = llvm.extractvalue %contents[0] : !cell
  %handle = llvm.extractvalue %contents[1] : !cell
  %earlier = llvm.extractvalue %contents[2] : !cell
  llvm.call %resume(%handle) : !ptr, (!ptr) -> ()
  llvm.call @jit.reap(%earlier) : (i64) -> ()
  %null = llvm.mlir.zero : !ptr
  llvm.return %null : !ptr
}

llvm.func private @jit.reap(%thread: i64) {
  %zero = llvm.mlir.constant(0) : i64
  %none = llvm.icmp "eq" %thread, %zero : i64
  llvm.cond_br %none, ^done, ^join
^join:
  %word = llvm.mlir.constant(14) : i64
  %join_at = llvm.call @jit.host(%word) : (i64) -> !ptr
  %join = llvm.load %join_at : !ptr -> !ptr
  %null = llvm.mlir.zero : !ptr
  %ignored = llvm.call %join(%thread, %null) : !ptr, (i64, !ptr) -> i32
  llvm.br ^done
^done:
  llvm.return
}

// Runs resume(handle) on the async runtime's pool. A forked child lacks the pool's threads, and starts one for each
// task. If it cannot, the task runs here.
llvm.func private @jit.execute(%handle: !ptr, %resume: !ptr, %own: !ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %null = llvm.mlir.zero : !ptr
  %started = llvm.alloca %one x i64 : (i64) -> !ptr
  %host = llvm.call @jit.host(%zero) : (i64) -> !ptr
  %poolless_at = llvm.getelementptr %host[0, 3] : (!ptr) -> !ptr, !host
  %poolless = llvm.load %poolless_at atomic seq_cst {alignment = 8} : !ptr -> i64
  %usable = llvm.icmp "eq" %poolless, %zero : i64
  llvm.cond_br %usable, ^pool, ^allocate
^pool:
  %pooled_at = llvm.getelementptr %host[0, 4] : (!ptr) -> !ptr, !host
  llvm.store %one, %pooled_at atomic monotonic {alignment = 8} : i64, !ptr
  llvm.call @mlirAsyncRuntimeExecute(%handle, %resume) : (!ptr, !ptr) -> ()
  llvm.return
^allocate:
  %bytes = llvm.mlir.constant(24) : i64
  %cell = llvm.call @malloc(%bytes) : (i64) -> !ptr
  %none = llvm.icmp "eq" %cell, %null : !ptr
  llvm.cond_br %none, ^here, ^start
^start:
  %state = llvm.call @jit.root(%own) : (!ptr) -> !ptr
  %last_at = llvm.getelementptr %state[0, 11] : (!ptr) -> !ptr, !state
  llvm.call @jit.lock(%state) : (!ptr) -> ()
  %last = llvm.load %last_at : !ptr -> i64
  %blank = llvm.mlir.zero : !cell
  %first = llvm.insertvalue %resume, %blank[0] : !cell
  %second = llvm.insertvalue %handle, %first[1] : !cell
  %contents = llvm.insertvalue %last, %second[2] : !cell
  llvm.store %contents, %cell : !cell, !ptr
  %create_at = llvm.getelementptr %host[0, 13] : (!ptr) -> !ptr, !host
  %create = llvm.load %create_at : !ptr -> !ptr
  %main = llvm.mlir.addressof @jit.thread : !ptr
  %status = llvm.call %create(%started, %null, %main, %cell) : !ptr, (!ptr, !ptr, !ptr, !ptr) -> i32
  %code = llvm.zext %status : i32 to i64
  %runs = llvm.icmp "eq" %code, %zero : i64
  %thread = llvm.load %started : !ptr -> i64
  %latest = llvm.select %runs, %thread, %last : i1, i64
  llvm.store %latest, %last_at : i64, !ptr
  llvm.call @jit.unlock(%state) : (!ptr) -> ()
  llvm.cond_br %runs, ^done, ^here
^here:
  llvm.call @free(%cell) : (!ptr) -> ()
  llvm.call %resume(%handle) : !ptr, (!ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

llvm.func private @jit.wait(%state: !ptr) attributes {no_inline} {
  %tasks = llvm.getelementptr %state[0, 1] : (!ptr) -> !ptr, !state
  llvm.call @jit.await(%tasks, %state) : (!ptr, !ptr) -> ()
  %zero = llvm.mlir.constant(0) : i64
  %last_at = llvm.getelementptr %state[0, 11] : (!ptr) -> !ptr, !state
  llvm.call @jit.lock(%state) : (!ptr) -> ()
  %last = llvm.atomicrmw xchg %last_at, %zero monotonic : !ptr, i64
  llvm.call @jit.unlock(%state) : (!ptr) -> ()
  llvm.call @jit.reap(%last) : (i64) -> ()
  llvm.return
}

llvm.func private @jit.healthy(%own: !ptr) -> i1 {
  %null = llvm.mlir.zero : !ptr
  %state = llvm.call @jit.root(%own) : (!ptr) -> !ptr
  llvm.call @jit.watch(%state) : (!ptr) -> ()
  %message_at = llvm.getelementptr %state[0, 6] : (!ptr) -> !ptr, !state
  %message = llvm.load %message_at atomic monotonic {alignment = 8} : !ptr -> !ptr
  %none = llvm.icmp "eq" %message, %null : !ptr
  llvm.return %none : i1
}

llvm.func private @jit.wake(%pending: !ptr) {
  %zero = llvm.mlir.constant(0) : i64
  llvm.store %zero, %pending atomic release {alignment = 8} : i64, !ptr
  llvm.return
}

// Precedes each of the async runtime's blocking waits, in which the calling thread would hear of no signal.
// `subscribe` is the runtime's function that calls back when `object` is ready.
llvm.func private @jit.expect(%subscribe: !ptr, %object: !ptr, %own: !ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %pending = llvm.alloca %one x i64 : (i64) -> !ptr
  %state = llvm.call @jit.root(%own) : (!ptr) -> !ptr
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  %thread = llvm.load %thread_at : !ptr -> i64
  %self = llvm.call @pthread_self() : () -> i64
  %calling = llvm.icmp "eq" %thread, %self : i64
  %host = llvm.call @jit.host(%zero) : (i64) -> !ptr
  %main = llvm.load %host : !ptr -> i64
  %python = llvm.icmp "ne" %main, %zero : i64
  %watching = llvm.and %calling, %python : i1
  llvm.cond_br %watching, ^wait, ^done
^wait:
  llvm.store %one, %pending : i64, !ptr
  %wake = llvm.mlir.addressof @jit.wake : !ptr
  llvm.call %subscribe(%object, %pending, %wake) : !ptr, (!ptr, !ptr, !ptr) -> ()
  llvm.call @jit.await(%pending, %state) : (!ptr, !ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}
