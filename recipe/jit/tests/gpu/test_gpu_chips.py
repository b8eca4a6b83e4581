"""A CUDA kernel compiles for its chip, or raises. No op, chip or feature ends the process."""

import re

import pytest
from devices import assemble
from kit import slow
from mlir import jit

SHUFFLE = "%y, %valid = gpu.shuffle xor %x, %x, %x : i32"
REDUX = "%y = nvvm.redux.sync add %x, %x : i32 -> i32"  # from sm_80
CLUSTER = "%i = gpu.cluster_id x  %y = arith.index_cast %i : index to i32"  # from sm_90


def ptx(op, target=""):
    program = jit.compile(
        f"""module attributes {{gpu.container_module}} {{
          gpu.module @kernels {f"[#nvvm.target<{target}>]" * bool(target)} {{
            gpu.func @kernel(%cell: memref<i32>) kernel {{
              %x = memref.load %cell[] : memref<i32>
              {op}
              memref.store %y, %cell[] : memref<i32>
              gpu.return
            }}
          }}
          func.func @f(%cell: memref<i32>) {{
            %c1 = arith.constant 1 : index
            gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
                args(%cell : memref<i32>)
            return
          }}
        }}""",
        target="cuda",
    )
    return next(step.ir for step in program.steps if step.title == "Kernels to PTX")


def test_a_shuffle_assembles(tmp_path):
    code = ptx(SHUFFLE)
    assert re.search(r"\.version 8\.0\s+\.target sm_60.*shfl\.sync\.bfly", code, re.DOTALL)
    assemble(code.encode(), tmp_path)


@pytest.mark.parametrize(
    ("op", "chip", "features", "version"),
    [
        slow(SHUFFLE, "sm_60", "+ptx50", "8.0"),
        slow(SHUFFLE, "sm_70", "+ptx63", "6.3"),
        slow(SHUFFLE, "sm_90", "+ptx42", r"(7\.8|8\.0)"),
        slow(SHUFFLE, "sm_90a", None, "8.0"),
        slow(SHUFFLE, "sm_120", None, "8.7"),
        slow(SHUFFLE, "sm_80", "+ptx999,nonsense", "8.0"),
        slow(REDUX, "sm_80", None, "8.0"),
    ],
)
def test_a_version_that_serves_is_chosen(op, chip, features, version):
    target = f'chip = "{chip}"' + (f', features = "{features}"' if features else "")
    assert re.search(rf"\.version {version}\s+\.target {chip}\b", ptx(op, target))


@pytest.mark.parametrize(
    ("op", "target", "message"),
    [
        (REDUX, "", "sm_60.*redux.*Give its gpu.module an #nvvm.target"),
        (REDUX, 'chip = "sm_70"', "redux.*not supported on sm_70"),
        slow(CLUSTER, 'chip = "sm_70"', "sm_70.*cluster"),
        slow(SHUFFLE, 'chip = "sm_20"', "shfl"),
        slow(SHUFFLE, 'chip = "sm_999"', "'sm_999' is not a recognized processor"),
        slow(SHUFFLE, 'triple = "nvptx-nvidia-cuda", chip = "sm_80"', "must be nvptx64"),
        slow(SHUFFLE, 'triple = "nothing", chip = "sm_80"', "nothing"),
        slow(SHUFFLE, 'chip = "sm_80", link = ["absent.bc"]', "does not exist"),
    ],
)
def test_what_no_version_serves_is_refused(op, target, message):
    with pytest.raises(jit.CompileError, match=rf"^<source>:\d+:\d+: .*{message}"):
        ptx(op, target)
