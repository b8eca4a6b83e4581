// Fail before the stack overflows.

llvm.mlir.global private constant @jit.too_deep("the recursion is too deep for this thread's stack\00")
llvm.mlir.global private constant @jit.too_large("out of memory on this thread's stack\00")

// How far down this thread's stack may be used, which leaves room for C functions and signal handlers. 0 if unknown.
llvm.func private @jit.floor() -> i64 attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %room = llvm.mlir.constant(18) : i64
  %low_at = llvm.alloca %room x i64 : (i64) -> !ptr
  %size_at = llvm.getelementptr %low_at[1] : (!ptr) -> !ptr, i64
  %attributes = llvm.getelementptr %low_at[2] : (!ptr) -> !ptr, i64
  %host = llvm.call @jit.host(%zero) : (i64) -> !ptr
  %main = llvm.load %host : !ptr -> i64
  %self = llvm.call @pthread_self() : () -> i64
  %on_main = llvm.icmp "eq" %main, %self : i64
  // For the main thread the C library reads a file, so the answer is kept.
  %kept_at = llvm.getelementptr %host[0, 5] : (!ptr) -> !ptr, !host
  %kept = llvm.load %kept_at atomic monotonic {alignment = 8} : !ptr -> i64
  %filled = llvm.icmp "ne" %kept, %zero : i64
  %known = llvm.and %on_main, %filled : i1
  llvm.cond_br %known, ^done(%kept : i64), ^look
^look:
  %functions_at = llvm.getelementptr %host[0, 15] : (!ptr) -> !ptr, !host
  %functions = llvm.load %functions_at : !ptr -> !llvm.array<3 x ptr>
  %get_attributes = llvm.extractvalue %functions[0] : !llvm.array<3 x ptr>
  %get_stack = llvm.extractvalue %functions[1] : !llvm.array<3 x ptr>
  %destroy = llvm.extractvalue %functions[2] : !llvm.array<3 x ptr>
  %null = llvm.mlir.zero : !ptr
  %absent = llvm.icmp "eq" %get_attributes, %null : !ptr
  llvm.cond_br %absent, ^done(%zero : i64), ^ask
^ask:
  %status = llvm.call %get_attributes(%self, %attributes) : !ptr, (i64, !ptr) -> i32
  %code = llvm.zext %status : i32 to i64
  %answered = llvm.icmp "eq" %code, %zero : i64
  llvm.cond_br %answered, ^read, ^done(%zero : i64)
^read:
  %read = llvm.call %get_stack(%attributes, %low_at, %size_at) : !ptr, (!ptr, !ptr, !ptr) -> i32
  %destroyed = llvm.call %destroy(%attributes) : !ptr, (!ptr) -> i32
  %low = llvm.load %low_at : !ptr -> i64
  %size = llvm.load %size_at : !ptr -> i64
  %four = llvm.mlir.constant(4) : i64
  %most = llvm.mlir.constant(262144) : i64
  %quarter = llvm.udiv %size, %four : i64
  %margin = llvm.intr.umin(%quarter, %most) : (i64, i64) -> i64
  %floor = llvm.add %low, %margin : i64
  llvm.cond_br %on_main, ^keep, ^done(%floor : i64)
^keep:
  llvm.store %floor, %kept_at atomic monotonic {alignment = 8} : i64, !ptr
  llvm.br ^done(%floor : i64)
^done(%result: i64):
  llvm.return %result : i64
}

// Whether `count` elements of `size` bytes fit below `top`.
llvm.func private @jit.fits(%top: i64, %count: i64, %size: i64, %floor: i64) -> i1 attributes {always_inline} {
  %one = llvm.mlir.constant(1) : i64
  %above = llvm.icmp "ugt" %top, %floor : i64
  %room = llvm.sub %top, %floor : i64
  %each = llvm.intr.umax(%size, %one) : (i64, i64) -> i64
  %most = llvm.udiv %room, %each : i64
  %few = llvm.icmp "ule" %count, %most : i64
  %fits = llvm.and %above, %few : i1
  llvm.return %fits : i1
}

llvm.func private @jit.deepen(%top: i64, %count: i64, %size: i64, %state: !ptr)
    attributes {no_inline} {
  %floor = llvm.call @jit.floor() : () -> i64
  %fits = llvm.call @jit.fits(%top, %count, %size, %floor) : (i64, i64, i64, i64) -> i1
  llvm.cond_br %fits, ^keep, ^fail
^keep:
  %floor_at = llvm.getelementptr %state[0, 9] : (!ptr) -> !ptr, !state
  llvm.store %floor, %floor_at : i64, !ptr
  llvm.return
^fail:
  %zero = llvm.mlir.constant(0) : i64
  %calling = llvm.icmp "eq" %size, %zero : i64
  %too_deep = llvm.mlir.addressof @jit.too_deep : !ptr
  %too_large = llvm.mlir.addressof @jit.too_large : !ptr
  %message = llvm.select %calling, %too_deep, %too_large : i1, !ptr
  llvm.call @jit.fail(%message, %state) : (!ptr, !ptr) -> ()
  llvm.unreachable
}

// Precedes an alloca. With a size of 0, starts a recursive function.
llvm.func private @jit.reserve(%count: i64, %size: i64, %state: !ptr) attributes {always_inline} {
  %pointer = llvm.intr.stacksave : !ptr
  %top = llvm.ptrtoint %pointer : !ptr to i64
  %floor_at = llvm.getelementptr %state[0, 9] : (!ptr) -> !ptr, !state
  %floor = llvm.load %floor_at : !ptr -> i64
  %fits = llvm.call @jit.fits(%top, %count, %size, %floor) : (i64, i64, i64, i64) -> i1
  llvm.cond_br %fits, ^done, ^deepen
^deepen:
  llvm.call @jit.deepen(%top, %count, %size, %state) : (i64, i64, i64, !ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}
