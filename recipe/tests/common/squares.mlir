// The sum of i * i for i below 10, which is 285.
func.func @squares() -> i32 attributes {llvm.emit_c_interface} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %sum = scf.for %i = %zero to %ten step %one iter_args(%acc = %zero) -> i32 : i32 {
    %square = arith.muli %i, %i : i32
    %next = arith.addi %acc, %square : i32
    scf.yield %next : i32
  }
  return %sum : i32
}
