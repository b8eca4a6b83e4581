// Temporary buffers lie in one block, the workspace, which the program keeps for its next call.
//
// Each buffer gets the lowest range of offsets that is free, so equal calls lay their buffers out alike, and memory is
// reused while it is in the cache. A range that ends past the workspace is backed by malloc. The end of such a call
// replaces the workspace by one that is long enough.

// Starts a workspace. 0: the offset of its end, 1: how many calls in a row have used little of it.
!workspace = !llvm.struct<(i64, i64)>
// Precedes each buffer by 64 bytes. 0: the next in order, 1 and 2: its range, 3: itself if it is from malloc, or null.
!loan = !llvm.struct<(ptr, i64, i64, ptr)>

// Each slot is null, or has a workspace that no call is using. Taking one needs no lock, so a fork cannot block it.
// An exported program keeps these slots, and calling/workspaces.py gives others.
llvm.mlir.global private @jit.own_slots(dense<0> : tensor<64xi64>) : !llvm.array<64 x i64>
llvm.mlir.global private @jit.slots() : !ptr {
  %own = llvm.mlir.addressof @jit.own_slots : !ptr
  llvm.return %own : !ptr
}

// Puts `new` in the first slot that is empty, or if `new` is null, empties the first that is not.
// Gives what the caller is left with.
llvm.func private @jit.exchange(%new: !ptr) -> !ptr attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %count = llvm.mlir.constant(64) : i64
  %null = llvm.mlir.zero : !ptr
  %slots_at = llvm.mlir.addressof @jit.slots : !ptr
  %slots = llvm.load %slots_at : !ptr -> !ptr
  %taking = llvm.icmp "eq" %new, %null : !ptr
  llvm.br ^look(%zero : i64)
^look(%index: i64):
  %slot = llvm.getelementptr %slots[%index] : (!ptr, i64) -> !ptr, !ptr
  %old = llvm.load %slot atomic monotonic {alignment = 8} : !ptr -> !ptr
  %full = llvm.icmp "ne" %old, %null : !ptr
  %suits = llvm.icmp "eq" %full, %taking : i1
  llvm.cond_br %suits, ^try, ^next
^try:
  %outcome = llvm.cmpxchg %slot, %old, %new acq_rel monotonic : !ptr, !ptr
  %won = llvm.extractvalue %outcome[1] : !llvm.struct<(ptr, i1)>
  llvm.cond_br %won, ^done(%old : !ptr), ^next
^next:
  %following = llvm.add %index, %one : i64
  %more = llvm.icmp "ult" %following, %count : i64
  llvm.cond_br %more, ^look(%following : i64), ^done(%new : !ptr)
^done(%left: !ptr):
  llvm.return %left : !ptr
}

// The offset of its end. Null has none.
llvm.func private @jit.capacity(%workspace: !ptr) -> i64 {
  %zero = llvm.mlir.constant(0) : i64
  %null = llvm.mlir.zero : !ptr
  %none = llvm.icmp "eq" %workspace, %null : !ptr
  llvm.cond_br %none, ^done(%zero : i64), ^read
^read:
  %end = llvm.load %workspace : !ptr -> i64
  llvm.br ^done(%end : i64)
^done(%capacity: i64):
  llvm.return %capacity : i64
}

// As jit.malloc, for a buffer that goes to jit.repay before the call returns.
llvm.func private @jit.borrow(%size: i64, %own: !ptr) -> (!ptr {llvm.noalias}) attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %line = llvm.mlir.constant(64) : i64
  %null = llvm.mlir.zero : !ptr
  %state = llvm.call @jit.root(%own) : (!ptr) -> !ptr
  %workspace_at = llvm.getelementptr %state[0, 12] : (!ptr) -> !ptr, !state
  %loans_at = llvm.getelementptr %state[0, 13] : (!ptr) -> !ptr, !state
  %peak_at = llvm.getelementptr %state[0, 14] : (!ptr) -> !ptr, !state
  %spare = llvm.mlir.constant(127) : i64
  %lines = llvm.mlir.constant(-64) : i64
  %padded = llvm.intr.uadd.sat(%size, %spare) : (i64, i64) -> i64
  %length = llvm.and %padded, %lines : i64
  llvm.br ^begin(%null : !ptr)
^begin(%allocated: !ptr):
  llvm.call @jit.lock(%state) : (!ptr) -> ()
  %peak = llvm.load %peak_at : !ptr -> i64
  %thread_at = llvm.getelementptr %state[0, 5] : (!ptr) -> !ptr, !state
  %thread = llvm.load %thread_at : !ptr -> i64
  %first = llvm.icmp "eq" %peak, %zero : i64
  %ends = llvm.icmp "ne" %thread, %zero : i64  // jit.nobody would never give a workspace back
  %claims = llvm.and %first, %ends : i1
  llvm.cond_br %claims, ^claim, ^search(%loans_at, %line : !ptr, i64)
^claim:
  %claimed = llvm.call @jit.exchange(%null) : (!ptr) -> !ptr
  llvm.store %claimed, %workspace_at : !ptr, !ptr
  llvm.br ^search(%loans_at, %line : !ptr, i64)
^search(%link: !ptr, %start: i64):
  %end = llvm.intr.uadd.sat(%start, %length) : (i64, i64) -> i64
  %next = llvm.load %link : !ptr -> !ptr
  %last = llvm.icmp "eq" %next, %null : !ptr
  llvm.cond_br %last, ^found, ^compare
^compare:
  %other = llvm.load %next : !ptr -> !loan
  %other_start = llvm.extractvalue %other[1] : !loan
  %other_end = llvm.extractvalue %other[2] : !loan
  %before = llvm.icmp "ule" %end, %other_start : i64
  llvm.cond_br %before, ^found, ^search(%next, %other_end : !ptr, i64)
^found:
  %higher = llvm.intr.umax(%peak, %end) : (i64, i64) -> i64
  llvm.store %higher, %peak_at : i64, !ptr
  %backed = llvm.icmp "ne" %allocated, %null : !ptr
  llvm.cond_br %backed, ^lend(%allocated : !ptr), ^measure
^measure:
  %workspace = llvm.load %workspace_at : !ptr -> !ptr
  %capacity = llvm.call @jit.capacity(%workspace) : (!ptr) -> i64
  %inside = llvm.getelementptr %workspace[%start] : (!ptr, i64) -> !ptr, i8
  %fits = llvm.icmp "ule" %end, %capacity : i64
  llvm.cond_br %fits, ^lend(%inside : !ptr), ^allocate
^allocate:  // This may fail, so it cannot hold the lock. Meanwhile another thread may take the range.
  llvm.call @jit.unlock(%state) : (!ptr) -> ()
  %block = llvm.call @jit.malloc(%length, %own) : (i64, !ptr) -> !ptr
  llvm.br ^begin(%block : !ptr)
^lend(%loan: !ptr):
  %blank = llvm.mlir.zero : !loan
  %loan0 = llvm.insertvalue %next, %blank[0] : !loan
  %loan1 = llvm.insertvalue %start, %loan0[1] : !loan
  %loan2 = llvm.insertvalue %end, %loan1[2] : !loan
  %loan3 = llvm.insertvalue %allocated, %loan2[3] : !loan
  llvm.store %loan3, %loan : !loan, !ptr
  llvm.store %loan, %link : !ptr, !ptr
  llvm.call @jit.unlock(%state) : (!ptr) -> ()
  %buffer = llvm.getelementptr %loan[64] : (!ptr) -> !ptr, i8
  llvm.return %buffer : !ptr
}

llvm.func private @jit.repay(%buffer: !ptr, %own: !ptr) attributes {no_inline} {
  %null = llvm.mlir.zero : !ptr
  %state = llvm.call @jit.root(%own) : (!ptr) -> !ptr
  %loans_at = llvm.getelementptr %state[0, 13] : (!ptr) -> !ptr, !state
  %loan = llvm.getelementptr %buffer[-64] : (!ptr) -> !ptr, i8
  llvm.call @jit.lock(%state) : (!ptr) -> ()
  llvm.br ^search(%loans_at : !ptr)
^search(%link: !ptr):
  %next = llvm.load %link : !ptr -> !ptr
  %found = llvm.icmp "eq" %next, %loan : !ptr
  llvm.cond_br %found, ^remove, ^search(%next : !ptr)
^remove:
  %record = llvm.load %loan : !ptr -> !loan
  %after = llvm.extractvalue %record[0] : !loan
  %allocated = llvm.extractvalue %record[3] : !loan
  llvm.store %after, %link : !ptr, !ptr
  // If LLVM saw that this function leaves the buffer as it is, it could move a read of the buffer past the call.
  llvm.store volatile %null, %loan : !ptr, !ptr
  llvm.call @jit.unlock(%state) : (!ptr) -> ()
  %inside = llvm.icmp "eq" %allocated, %null : !ptr
  llvm.cond_br %inside, ^done, ^free
^free:
  llvm.call @jit.free(%allocated, %own) : (!ptr, !ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

// With a quarter to spare, for sizes that grow from call to call. Gives null if there is no memory.
llvm.func private @jit.new_workspace(%needed: i64) -> !ptr {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %two = llvm.mlir.constant(2) : i64
  %line = llvm.mlir.constant(64) : i64
  %huge_page = llvm.mlir.constant(2097152) : i64
  %null = llvm.mlir.zero : !ptr
  %quarter = llvm.lshr %needed, %two : i64
  %ample = llvm.add %needed, %quarter : i64
  %large = llvm.icmp "uge" %ample, %huge_page : i64
  %unit = llvm.select %large, %huge_page, %line : i1, i64
  %mask = llvm.sub %unit, %one : i64
  %almost = llvm.or %ample, %mask : i64
  %size = llvm.add %almost, %one : i64
  %workspace = llvm.call @aligned_alloc(%unit, %size) : (i64, i64) -> !ptr
  %none = llvm.icmp "eq" %workspace, %null : !ptr
  llvm.cond_br %none, ^done, ^start
^start:
  llvm.call @jit.advise(%workspace, %size) : (!ptr, i64) -> ()
  %idle_at = llvm.getelementptr %workspace[0, 1] : (!ptr) -> !ptr, !workspace
  llvm.store %size, %workspace : i64, !ptr
  llvm.store %zero, %idle_at : i64, !ptr
  llvm.br ^done
^done:
  llvm.return %workspace : !ptr
}

// Ends a call. A workspace is replaced if it was too short, or if 64 calls in a row used under a quarter of it.
// A call that failed leaves it as it was.
llvm.func private @jit.settle(%state: !ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %two = llvm.mlir.constant(2) : i64
  %patience = llvm.mlir.constant(64) : i64
  %null = llvm.mlir.zero : !ptr
  %message_at = llvm.getelementptr %state[0, 6] : (!ptr) -> !ptr, !state
  %workspace_at = llvm.getelementptr %state[0, 12] : (!ptr) -> !ptr, !state
  %peak_at = llvm.getelementptr %state[0, 14] : (!ptr) -> !ptr, !state
  %message = llvm.load %message_at : !ptr -> !ptr
  %workspace = llvm.load %workspace_at : !ptr -> !ptr
  %peak = llvm.load %peak_at : !ptr -> i64
  %failed = llvm.icmp "ne" %message, %null : !ptr
  %unused = llvm.icmp "eq" %peak, %zero : i64
  %stays = llvm.or %failed, %unused : i1
  llvm.cond_br %stays, ^keep(%workspace : !ptr), ^measure
^measure:
  %capacity = llvm.call @jit.capacity(%workspace) : (!ptr) -> i64
  %short = llvm.icmp "ugt" %peak, %capacity : i64
  llvm.cond_br %short, ^replace, ^count
^count:
  %quarter = llvm.lshr %capacity, %two : i64
  %little = llvm.icmp "ult" %peak, %quarter : i64
  %idle_at = llvm.getelementptr %workspace[0, 1] : (!ptr) -> !ptr, !workspace
  %before = llvm.load %idle_at : !ptr -> i64
  %more = llvm.add %before, %one : i64
  %idle = llvm.select %little, %more, %zero : i1, i64
  llvm.store %idle, %idle_at : i64, !ptr
  %wasted = llvm.icmp "uge" %idle, %patience : i64
  llvm.cond_br %wasted, ^replace, ^keep(%workspace : !ptr)
^replace:
  llvm.call @free(%workspace) : (!ptr) -> ()
  %new = llvm.call @jit.new_workspace(%peak) : (i64) -> !ptr
  llvm.br ^keep(%new : !ptr)
^keep(%kept: !ptr):
  %none = llvm.icmp "eq" %kept, %null : !ptr
  llvm.cond_br %none, ^done, ^put
^put:
  %homeless = llvm.call @jit.exchange(%kept) : (!ptr) -> !ptr
  llvm.call @free(%homeless) : (!ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

// For an exported program. Frees the workspaces that no call is using.
llvm.func @jit.trim() {
  %null = llvm.mlir.zero : !ptr
  llvm.br ^next
^next:
  %workspace = llvm.call @jit.exchange(%null) : (!ptr) -> !ptr
  llvm.call @free(%workspace) : (!ptr) -> ()
  %none = llvm.icmp "eq" %workspace, %null : !ptr
  llvm.cond_br %none, ^done, ^next
^done:
  llvm.return
}
