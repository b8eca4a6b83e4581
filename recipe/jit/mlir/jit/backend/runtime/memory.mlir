// The list of what a call has allocated. An odd address in it marks a block from the source's own malloc.

llvm.func @malloc(i64) -> !ptr
llvm.func @aligned_alloc(i64, i64) -> !ptr
llvm.func @realloc(!ptr, i64) -> !ptr
llvm.func @free(!ptr)
llvm.func @madvise(!ptr, i64, i32) -> i32

llvm.mlir.global private constant @jit.exhausted("out of memory\00")

llvm.func private @jit.track(%block: !ptr, %own: !ptr) attributes {no_inline} {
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
  %address = llvm.ptrtoint %block : !ptr to i64
  %wanted = llvm.or %address, %one : i64
  llvm.br ^search(%count : i64)
^search(%left: i64):
  %absent = llvm.icmp "eq" %left, %zero : i64
  llvm.cond_br %absent, ^done(%null : !ptr), ^compare
^compare:
  %index = llvm.sub %left, %one : i64
  %slot = llvm.getelementptr %list[%index] : (!ptr, i64) -> !ptr, !ptr
  %entry = llvm.load %slot : !ptr -> i64
  %marked = llvm.or %entry, %one : i64
  %found = llvm.icmp "eq" %marked, %wanted : i64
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

// Asks Linux for huge pages wherever a whole one lies in the block, which then takes one page fault in place of 512.
llvm.func private @jit.advise(%block: !ptr, %size: i64) {
  %mask = llvm.mlir.constant(2097151) : i64
  %pages = llvm.mlir.constant(-2097152) : i64
  %start = llvm.ptrtoint %block : !ptr to i64
  %later = llvm.add %start, %mask : i64
  %end = llvm.add %start, %size : i64
  %low = llvm.and %later, %pages : i64
  %high = llvm.and %end, %pages : i64
  %some = llvm.icmp "ult" %low, %high : i64
  llvm.cond_br %some, ^ask, ^done
^ask:
  %first = llvm.inttoptr %low : i64 to !ptr
  %length = llvm.sub %high, %low : i64
  %huge = llvm.mlir.constant(14 : i32) : i32  // MADV_HUGEPAGE
  %ignored = llvm.call @madvise(%first, %length, %huge) : (!ptr, i64, i32) -> i32
  llvm.br ^done
^done:
  llvm.return
}

llvm.func private @jit.malloc(%size: i64, %state: !ptr) -> (!ptr {llvm.noalias}) attributes {no_inline} {
  %block = llvm.call @malloc(%size) : (i64) -> !ptr
  llvm.call @jit.track(%block, %state) : (!ptr, !ptr) -> ()
  llvm.call @jit.advise(%block, %size) : (!ptr, i64) -> ()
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

// The source may keep such a block for as long as it likes. It is listed so that a result can own it.
llvm.func private @jit.note(%block: !ptr, %state: !ptr) {
  %null = llvm.mlir.zero : !ptr
  %none = llvm.icmp "eq" %block, %null : !ptr
  llvm.cond_br %none, ^done, ^mark
^mark:
  %marked = llvm.getelementptr %block[1] : (!ptr) -> !ptr, i8
  llvm.call @jit.track(%marked, %state) : (!ptr, !ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

// Frees the list, and if `blocks` is true, what is left on it.
llvm.func private @jit.sweep(%state: !ptr, %blocks: i1) attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %list_at = llvm.getelementptr %state[0, 2] : (!ptr) -> !ptr, !state
  %count_at = llvm.getelementptr %state[0, 3] : (!ptr) -> !ptr, !state
  %list = llvm.load %list_at : !ptr -> !ptr
  %count = llvm.load %count_at : !ptr -> i64
  llvm.cond_br %blocks, ^next(%count : i64), ^done
^next(%left: i64):
  %empty = llvm.icmp "eq" %left, %zero : i64
  llvm.cond_br %empty, ^done, ^look
^look:
  %index = llvm.sub %left, %one : i64
  %slot = llvm.getelementptr %list[%index] : (!ptr, i64) -> !ptr, !ptr
  %block = llvm.load %slot : !ptr -> !ptr
  %marked = llvm.ptrtoint %block : !ptr to i1
  llvm.cond_br %marked, ^next(%index : i64), ^free
^free:
  llvm.call @free(%block) : (!ptr) -> ()
  llvm.br ^next(%index : i64)
^done:
  llvm.call @free(%list) : (!ptr) -> ()
  llvm.return
}
