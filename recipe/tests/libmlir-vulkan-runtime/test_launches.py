"""The runtime's C functions, on good and bad input."""

import mmap
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import validation
from launcher import call, double, launch

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def stream():
    """Keeps one device open."""
    handle = call("mgpuStreamCreate")
    yield handle
    call("mgpuStreamDestroy", handle)


def with_faults(folder, program, *flags):
    """Runs `program` in a process that has faults.c."""
    library, prefix = folder / "faults.so", Path(sys.prefix)
    flags = "-shared", "-fPIC", f"-I{prefix}/include", *flags
    subprocess.run([os.environ["CC"], *flags, HERE / "faults.c", "-ldl", "-o", library], check=True)
    variables = {**os.environ, **validation.variables(prefix), "LD_PRELOAD": library}
    variables["LOADER"] = prefix / "lib/libvulkan.so.1"
    start = "from launcher import *\n(x, out), stream = np.int32([[3], [0]]), call('mgpuStreamCreate')\n"
    command = sys.executable, "-B", "-c", f"{start}{program}\ncall('mgpuStreamDestroy', stream)"
    return subprocess.run(command, env=variables, cwd=HERE, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("api", ["1_1", "1_2", "1_3"])
def test_every_type_of_element(tmp_path, api):
    """Vulkan 1.1 has the narrow ones through extensions. Three of them fill no whole word."""
    program = """
for dtype in ("int8", "int16", "int32", "int64", "float16", "float32", "float64"):
    out = np.full(4, 9, dtype)
    assert launch(double(dtype), np.array([1, 2, 3], dtype), out[:3], stream=stream) is None
    assert out.tolist() == [2, 4, 6, 9]"""
    done = with_faults(tmp_path, program, f"-DAPI=VK_API_VERSION_{api}")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_device_of_vulkan_1_0(tmp_path):
    program = """
assert "lacks the SPIR-V capability Int8" in launch(double("int8"), x, out, stream=stream)
assert "takes SPIR-V up to 1.0, and the module has 1.3" in launch(double(version="1.3"), x, out, stream=stream)
assert launch(double(), x, out, stream=stream) is None and out == 6"""
    done = with_faults(tmp_path, program, "-DAPI=VK_API_VERSION_1_0")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_constant_is_not_written(stream):
    constant, out = np.frombuffer(mmap.mmap(-1, 8, prot=mmap.PROT_READ), np.int32), np.int32([1, 1])
    assert (launch(double(), constant, out, stream=stream), out.tolist()) == (None, [0, 0])


def test_arguments_that_share_memory(stream):
    x = np.int32([1, 2, 3])
    assert (launch(double(), x[:2], x, stream=stream), x.tolist()) == (None, [2, 4, 3])
    assert (launch(double(), x[:2], x[1:], stream=stream), x.tolist()) == (None, [2, 4, 8])


def test_empty_arguments(stream):
    assert launch(double(), np.int32([]), np.int32([]), stream=stream) is None


def test_what_cannot_run_is_refused(stream):
    x, good = np.int32([1]), double()
    for code, options, reason in (
        (b"", {}, "not SPIR-V"),
        (b"a text of some length, in place of a kernel", {}, "not SPIR-V"),
        (good[:24], {}, "damaged"),
        (good, {"name": b"triple"}, "no GLCompute entry point named 'triple'"),
        (good, {"grid": 2**32 + 1}, r"maxComputeWorkGroupCount of \d+, and the launch needs 4294967297"),
        (double(block=4096), {}, r"maxComputeWorkGroupSize of \d+, and the launch needs 4096"),
    ):
        assert re.search(reason, launch(code, x, x, stream=stream, **options))
    assert (launch(good, x, x, stream=stream), x.tolist()) == (None, [2])


def test_a_buffer_of_4_gib_is_not_cut_short(stream):
    huge = np.lib.stride_tricks.as_strided(np.int32([1]), [2**30 + 1], [0])
    assert re.search("maxStorageBufferRange .* needs 4294967300", launch(double(), huge, huge, grid=1, stream=stream))


def test_no_driver(monkeypatch, tmp_path):
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "absent.json"))
    assert "there is no Vulkan driver" in launch(double(), np.int32([1]), np.int32([0]))


def test_any_call_may_fail_and_nothing_leaks(tmp_path):
    """The layer reports what is left when the device is destroyed."""
    program = """
import itertools
countdown, code = ctypes.c_int.in_dll(ctypes.CDLL(None), "countdown"), double()
for countdown.value in itertools.count(1):
    if not (reason := launch(code, x, out, stream=stream)):
        break
    assert "the device is out of memory" in reason and out == 0
assert out == 6 and countdown.value > 0"""
    done = with_faults(tmp_path, program)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stderr.count("Vulkan launch failed") > 20


def test_the_layer_notices_missing_barriers(tmp_path):
    done = with_faults(tmp_path, "launch(double(), x, out)", "-DNO_BARRIERS")
    assert (done.returncode, "SYNC-HAZARD-READ-AFTER-WRITE" in done.stdout) == (-signal.SIGTRAP, True)


def test_a_missing_layer_is_noticed(tmp_path):
    (tmp_path / "lib").symlink_to(Path(sys.prefix, "lib"))
    with pytest.raises(AssertionError, match="install vulkan-validation-layers"):
        validation.variables(tmp_path)
