"""Weights, the cache and the profile with a GPU as the target."""

from kit import same, sample
from mlir import jit

SOURCE = """!t = tensor<40x40xf32>
func.func @f(%x: !t) -> !t {
  %w = arith.constant dense_resource<w> : !t
  %y = linalg.matmul ins(%x, %w : !t, !t) outs(%x : !t) -> !t loc("dense")
  return %y : !t
}"""


def test_a_kernel_reads_weights_that_were_cached(tmp_path):
    x, w = sample("f32", 40, 40), sample("f32", 40, 40, seed=1)
    for _ in range(2):
        f = jit.compile(SOURCE, target="vulkan", weights={"w": w}, cache=tmp_path).f
        same(f(x), x @ w + x)
    assert len(list(tmp_path.iterdir())) == 1
    assert "dense" in [layer.name for layer in f.profile(x, repeat=1).layers]
