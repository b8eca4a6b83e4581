"""No op runs with a size that only a later check vouches for."""

import numpy as np
import pytest
from kit import function, same
from mlir import ir, jit
from mlir.jit.core.editing import walk

LATER = {
    "cast": "%r = tensor.cast %y : !a to !r",
    "linalg": "%r = linalg.add ins(%y, %b : !a, !b) outs(%b : !b) -> !r",
    "tosa": "%r = tosa.concat %y, %y {axis = 0 : i32} : (!a, !a) -> !r",
}


@pytest.mark.parametrize("name", LATER)
def test_a_static_size_does_not_reach_back_past_its_check(name):
    program = jit.compile(f"""!a = tensor<?xf32> !b = tensor<64xf32> !r = tensor<64xf32>
      func.func @f(%a: !a, %b: !b) -> (!r, !a) {{
        %x = math.exp %a : !a
        %y = math.absf %x : !a
        {LATER[name]}
        return %r, %x : !r, !a
      }}""")
    with ir.Context():
        simplified = ir.Module.parse(next(step.ir for step in program.steps if step.title == "Simplify"))
        names = [op.name for op in walk(simplified.operation, "cf.assert", "linalg.generic")]
    assert "cf.assert" in names
    assert names == sorted(names)
    with pytest.raises(ValueError, match="sizes do not fit"):
        program.f(np.ones(2, np.float32), np.ones(64, np.float32))


def test_the_sources_assertion_follows_its_writes():
    body = """%x = math.exp %c : !c
      linalg.add ins(%a, %a : !a, !a) outs(%a : !a)
      cf.assert %b, "mine"
      %r = math.absf %x : !c"""
    f, x = function(body, ["memref<2xf32>", "i1", "tensor<?xf32>"], ["tensor<?xf32>"]), np.ones(2, np.float32)
    with pytest.raises(jit.ExecutionError, match="mine"):
        f(x, False, np.ones(3, np.float32))
    same(x, np.float32([2, 2]))


def test_a_check_in_a_branch_that_also_uses_other_loops():
    body = """%r = linalg.generic
        {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
        outs(%c : !c) { ^bb0(%old: f32):
        %i = linalg.index 0 : index
        %j = linalg.index 1 : index
        %wanted = arith.cmpi ult, %i, %b : index
        %new = scf.if %wanted -> f32 {
          %found = tensor.extract %a[%i, %j] : !a
          scf.yield %found : f32
        } else { scf.yield %old : f32 }
        linalg.yield %new : f32
      } -> !r"""
    f = function(body, ["tensor<?x2xf32>", "index", "tensor<3x2xf32>"], ["tensor<3x2xf32>"])
    x, start = np.float32([[1, 2], [3, 4]]), np.zeros((3, 2), np.float32)
    same(f(x, 2, start), np.float32([[1, 2], [3, 4], [0, 0]]))
    with pytest.raises(jit.ExecutionError, match=r"tensor\.extract"):
        f(x, 3, start)
