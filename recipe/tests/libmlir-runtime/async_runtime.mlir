func.func @main() -> i32 {
  %token, %future = async.execute -> !async.value<i32> {
    %seven = arith.constant 7 : i32
    %square = arith.muli %seven, %seven : i32
    async.yield %square : i32
  }
  %result = async.await %future : !async.value<i32>
  return %result : i32
}
