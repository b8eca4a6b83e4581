func.func private @printI64(i64)
func.func private @printNewline()
func.func private @fflush(!llvm.ptr) -> i32

func.func @main() -> i32 {
  %answer = arith.constant 42 : i64
  call @printI64(%answer) : (i64) -> ()
  call @printNewline() : () -> ()
  %all = llvm.mlir.zero : !llvm.ptr
  %status = call @fflush(%all) : (!llvm.ptr) -> i32
  return %status : i32
}
