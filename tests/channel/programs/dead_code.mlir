// Values that only feed themselves round a loop: nothing but region DCE finds them dead.
// Each multiplication is dead, and each addition is live.
module @outer {
  module @inner {
    func.func @nested(%x: i32, %again: i1) -> i32 {
      cf.br ^loop(%x, %x : i32, i32)
    ^loop(%dead: i32, %live: i32):
      %d = arith.muli %dead, %live : i32
      %l = arith.addi %live, %x : i32
      cf.cond_br %again, ^loop(%d, %l : i32, i32), ^done
    ^done:
      return %l : i32
    }
  }
  func.func @captured(%x: i32, %again: i1, %out: memref<i32>) {
    %only_for_dead = arith.muli %x, %x : i32
    %only_inside = arith.addi %x, %x : i32
    async.execute {
      scf.execute_region {
        cf.br ^loop(%x : i32)
      ^loop(%dead: i32):
        %d = arith.muli %dead, %only_for_dead : i32
        memref.store %only_inside, %out[] : memref<i32>
        cf.cond_br %again, ^loop(%d : i32), ^done
      ^done:
        scf.yield
      }
      async.yield
    }
    return
  }
}
