// Fault: An scf.for that awaits inside a task is refused, as its flattening makes arith ops that the pass calls illegal.
// Where: lib/Dialect/Async/Transforms/AsyncToAsyncRuntime.cpp, AsyncToAsyncRuntimePass::runOnOperation
// Versions: 21, 22
// Shown by: --async-to-async-runtime
// Avoided by: mlir.jit.upstream.task_loops.to_while
// Arguments: [5]
// Right: 10
func.func @f(%n: index) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %done, %total = async.execute -> !async.value<index> {
    %sum = scf.for %i = %zero to %n step %one iter_args(%before = %zero) -> index {
      %token, %value = async.execute -> !async.value<index> {
        %after = arith.addi %before, %i : index
        async.yield %after : index
      }
      %next = async.await %value : !async.value<index>
      scf.yield %next : index
    }
    async.yield %sum : index
  }
  %r = async.await %total : !async.value<index>
  return %r : index
}
