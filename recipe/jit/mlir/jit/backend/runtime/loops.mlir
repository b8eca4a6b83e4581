// Share a parallel loop among threads. Each share has a state of its own, so it can fail and be interrupted.

// 0: a function of the arguments, a range of turns and a state, 1: the arguments, 2: the call's state,
// 3: the turns, 4: the shares, 5: how many of those are unfinished, 6: the last that a task took.
!job = !llvm.struct<(ptr, ptr, ptr, i64, i64, i64, i64)>

// The first turn of a share.
llvm.func private @jit.boundary(%share: i64, %turns: i64, %shares: i64) -> i64 {
  %each = llvm.udiv %turns, %shares : i64
  %left = llvm.urem %turns, %shares : i64
  %even = llvm.mul %share, %each : i64
  %extra = llvm.intr.umin(%share, %left) : (i64, i64) -> i64
  %first = llvm.add %even, %extra : i64
  llvm.return %first : i64
}

llvm.func private @jit.share(%job: !ptr, %share: i64) attributes {no_inline} {
  %one = llvm.mlir.constant(1) : i64
  %state = llvm.alloca %one x !state {alignment = 16} : (i64) -> !ptr
  %fixed = llvm.load %job : !ptr -> !llvm.struct<(ptr, ptr, ptr, i64, i64)>
  %body = llvm.extractvalue %fixed[0] : !llvm.struct<(ptr, ptr, ptr, i64, i64)>
  %arguments = llvm.extractvalue %fixed[1] : !llvm.struct<(ptr, ptr, ptr, i64, i64)>
  %outer = llvm.extractvalue %fixed[2] : !llvm.struct<(ptr, ptr, ptr, i64, i64)>
  %turns = llvm.extractvalue %fixed[3] : !llvm.struct<(ptr, ptr, ptr, i64, i64)>
  %shares = llvm.extractvalue %fixed[4] : !llvm.struct<(ptr, ptr, ptr, i64, i64)>
  %buffer = llvm.call @jit.enter(%state, %outer) : (!ptr, !ptr) -> !ptr
  %jumped = llvm.call @_setjmp(%buffer) : (!ptr) -> i32
  %failed = llvm.trunc %jumped : i32 to i1
  llvm.cond_br %failed, ^done, ^call
^call:
  %next = llvm.add %share, %one : i64
  %first = llvm.call @jit.boundary(%share, %turns, %shares) : (i64, i64, i64) -> i64
  %last = llvm.call @jit.boundary(%next, %turns, %shares) : (i64, i64, i64) -> i64
  llvm.call %body(%arguments, %first, %last, %state) : !ptr, (!ptr, i64, i64, !ptr) -> ()
  llvm.br ^done
^done:
  %unfinished = llvm.getelementptr %job[0, 5] : (!ptr) -> !ptr, !job
  %ignored = llvm.atomicrmw sub %unfinished, %one release : !ptr, i64
  llvm.return
}

// The calling thread waits for the others itself, as it would hear of no signal in OpenMP's barrier.
llvm.func private @jit.finish(%job: !ptr, %state: !ptr) attributes {no_inline} {
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  %thread = llvm.load %thread_at : !ptr -> i64
  %self = llvm.call @pthread_self() : () -> i64
  %calling = llvm.icmp "eq" %thread, %self : i64
  llvm.cond_br %calling, ^wait, ^done
^wait:
  %unfinished = llvm.getelementptr %job[0, 5] : (!ptr) -> !ptr, !job
  llvm.call @jit.await(%unfinished, %state) : (!ptr, !ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

llvm.func private @jit.on_openmp(%job: !ptr, %shares: i64, %threads: i64, %state: !ptr) {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  // A team of another size would have to be formed anew.
  %team = llvm.trunc %threads : i64 to i32
  omp.parallel num_threads(%team : i32) {
    omp.wsloop nowait {
      omp.loop_nest (%share) : i64 = (%zero) to (%shares) step (%one) {
        llvm.call @jit.share(%job, %share) : (!ptr, i64) -> ()
        omp.yield
      }
    }
    llvm.call @jit.finish(%job, %state) : (!ptr, !ptr) -> ()
    omp.terminator
  }
  llvm.return
}

llvm.func private @jit.next_share(%job: !ptr) {
  %one = llvm.mlir.constant(1) : i64
  %taken = llvm.getelementptr %job[0, 6] : (!ptr) -> !ptr, !job
  %last = llvm.atomicrmw add %taken, %one monotonic : !ptr, i64
  %share = llvm.add %last, %one : i64
  llvm.call @jit.share(%job, %share) : (!ptr, i64) -> ()
  llvm.return
}

llvm.func private @jit.on_tasks(%job: !ptr, %shares: i64, %threads: i64, %state: !ptr) {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %task = llvm.mlir.addressof @jit.next_share : !ptr
  llvm.br ^start(%one : i64)
^start(%started: i64):
  llvm.call @jit.execute(%job, %task, %state) : (!ptr, !ptr, !ptr) -> ()
  %next = llvm.add %started, %one : i64
  %more = llvm.icmp "ult" %next, %shares : i64
  llvm.cond_br %more, ^start(%next : i64), ^work
^work:
  llvm.call @jit.share(%job, %zero) : (!ptr, i64) -> ()
  %unfinished = llvm.getelementptr %job[0, 5] : (!ptr) -> !ptr, !job
  llvm.call @jit.await(%unfinished, %state) : (!ptr, !ptr) -> ()
  llvm.return
}

// `spread` is jit.on_openmp or jit.on_tasks. A loop within a share is not shared again.
llvm.func private @jit.parallel(%spread: !ptr, %threads: i64, %body: !ptr, %arguments: !ptr, %turns: i64, %state: !ptr)
    attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %job = llvm.alloca %one x !job {alignment = 64} : (i64) -> !ptr
  %root = llvm.call @jit.root(%state) : (!ptr) -> !ptr
  %outermost = llvm.icmp "eq" %root, %state : !ptr
  %several = llvm.icmp "sgt" %turns, %one : i64
  %worthwhile = llvm.and %outermost, %several : i1
  llvm.cond_br %worthwhile, ^share, ^alone
^alone:
  llvm.call %body(%arguments, %zero, %turns, %state) : !ptr, (!ptr, i64, i64, !ptr) -> ()
  llvm.return
^share:
  %shares = llvm.intr.umin(%turns, %threads) : (i64, i64) -> i64
  %job0 = llvm.mlir.zero : !job
  %job1 = llvm.insertvalue %body, %job0[0] : !job
  %job2 = llvm.insertvalue %arguments, %job1[1] : !job
  %job3 = llvm.insertvalue %state, %job2[2] : !job
  %job4 = llvm.insertvalue %turns, %job3[3] : !job
  %job5 = llvm.insertvalue %shares, %job4[4] : !job
  %job6 = llvm.insertvalue %shares, %job5[5] : !job
  llvm.store %job6, %job : !job, !ptr
  llvm.call %spread(%job, %shares, %threads, %state) : !ptr, (!ptr, i64, i64, !ptr) -> ()
  llvm.call @jit.watch(%state) : (!ptr) -> ()
  llvm.call @jit.follow(%state) : (!ptr) -> ()
  llvm.return
}
