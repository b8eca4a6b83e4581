"""The GPU runtimes, and mlir.jit's targets. lavapipe is the Vulkan driver; CUDA needs a GPU only to launch."""

import re
import runpy
import shutil

import pytest

from support import MAJOR, PLATFORM, PROGRAMS, ROOT, SOVERSION, Environment, run

FOLDER = PROGRAMS / "gpu"
LIBRARIES = "from mlir.distribution import runtime_libs as r; import sys; print(*r(*sys.argv[1:]), sep='\\n')"
SQUARES = ROOT / "recipe/tests/libmlir-vulkan-runtime/squares.mlir"
FOURTH_POWERS = "[0,1,16,81,256,625,1296,2401]"
VALIDATION = runpy.run_path(ROOT / "recipe/jit/tests/gpu/validation.py")


@pytest.fixture(scope="module")
def gpu(environment):
    runtimes = f"libmlir-vulkan-runtime{MAJOR}", f"libmlir-cuda-runtime{MAJOR}"
    cuda = "cuda-version 12.2.*", f"cuda-driver-dev_{PLATFORM}"
    vulkan = "mesa-lavapipe", "vulkan-validation-layers"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONDA_OVERRIDE_CUDA", "12")
        return environment("gpu größe", "mlir-python", "mlir-tools", "mlir-test-tools", *vulkan, *runtimes, *cuda)


@pytest.fixture
def lavapipe(gpu):
    """Hides the machine's own drivers. A call that breaks the specification ends the process."""
    return VALIDATION["variables"](gpu.prefix)


def lower(gpu, source, *spirv_passes):
    """For Vulkan, with public passes alone."""
    opt = gpu.prefix / "bin/mlir-opt"
    passes = "--gpu-kernel-outlining", "--fold-memref-alias-ops", "--convert-gpu-to-spirv", "--spirv-attach-target"
    text = run(opt, source, *passes, "--spirv-lower-abi-attrs", "--spirv-update-vce", *spirv_passes).stdout
    # The conversion leaves a spirv.module before its gpu.module, and the serialiser wants it inside.
    text = re.sub(r"(?ms)^(  spirv\.module .*?^  }\n)(  gpu\.module .*?\n)", r"\2\1", text)
    passes = "--gpu-module-to-binary", "--convert-scf-to-cf", "--finalize-memref-to-llvm", "--llvm-request-c-wrappers"
    host = "--gpu-to-llvm=use-bare-pointers-for-kernels intersperse-sizes-for-kernels"
    return run(opt, *passes, host, "--reconcile-unrealized-casts", input=text).stdout


def test_the_command_line_finds_the_environments_driver(gpu, lavapipe, tmp_path):
    (tmp_path / "f.mlir").write_text("""
    func.func @f(%x: tensor<f32>) -> tensor<f32> {
      %y = arith.mulf %x, %x : tensor<f32>
      return %y : tensor<f32>
    }""")
    unchosen = {name: value for name, value in lavapipe.items() if name != "VK_DRIVER_FILES"}
    done = gpu.python("-m", "mlir.jit", "--target", "vulkan", "f.mlir", "1.5", env=unchosen, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("result0: 2.25\n", "")


def test_the_manuals_example(gpu, lavapipe):
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/gpu.md").read_text(), re.DOTALL)
    assert gpu.python("-c", program, env=lavapipe).stdout == program.rpartition("# ")[2]


def test_a_gpu_runtime_is_given_only_on_request(gpu):
    usual = gpu.python("-c", LIBRARIES).stdout.splitlines()
    names = (
        "float16_utils",
        "c_runner_utils",
        "runner_utils",
        *["apfloat_wrappers"] * (int(MAJOR) >= 22),
        "async_runtime",
    )
    assert usual[: len(names)] == [f"{gpu.prefix}/lib/libmlir_{name}.so.{SOVERSION}" for name in names]
    for name in ("cuda", "vulkan"):
        library = f"{gpu.prefix}/lib/libmlir_{name}_runtime.so.{SOVERSION}"
        assert library not in usual
        assert gpu.python("-c", LIBRARIES, name).stdout.splitlines() == [*usual, library]


@pytest.mark.slow
def test_a_missing_package_is_named(user, tmp_path):
    (tmp_path / "f.mlir").write_text("func.func @f() { return }")
    for name in ("cuda", "vulkan"):
        done = user.python("-m", "mlir.jit", "--target", name, "f.mlir", cwd=tmp_path, check=False)
        assert done.returncode == 1
        assert re.fullmatch(f"error: .* Install the conda package libmlir-{name}-runtime{MAJOR},.*\n", done.stderr)


@pytest.mark.slow
def test_a_prefix_that_was_copied_with_its_links_followed(environment, tmp_path):
    original = environment("linked", "mlir-python", "llvm-openmp", f"libmlir-vulkan-runtime{MAJOR}")
    expected = original.python("-c", LIBRARIES, "vulkan").stdout
    assert "/libomp.so\n" in expected
    unneeded = shutil.ignore_patterns("python3.1", "terminfo", "include", "share")
    copy = Environment(shutil.copytree(original.prefix, tmp_path / "copy", ignore=unneeded))
    assert copy.python("-c", LIBRARIES, "vulkan").stdout == expected.replace(str(original.prefix), str(copy.prefix))


@pytest.fixture(scope="module")
def lowered(gpu, tmp_path_factory):
    path = tmp_path_factory.mktemp("lowered") / "lowered.mlir"
    path.write_text(lower(gpu, SQUARES))
    return path


@pytest.mark.parametrize("order", ["engine driver", "driver engine"])
def test_an_engine_launches_beside_the_drivers_llvm(gpu, lavapipe, lowered, order):
    printed = gpu.python(FOLDER / "neighbours.py", *order.split(), env=lavapipe, cwd=lowered.parent).stdout
    assert FOURTH_POWERS in printed.replace(" ", "")


def mlir_runner(gpu, result):
    libraries = ",".join(
        f"{gpu.prefix}/lib/libmlir_{name}.so.{SOVERSION}" for name in ("vulkan_runtime", "runner_utils")
    )
    return gpu.prefix / "bin/mlir-runner", f"--shared-libs={libraries}", f"--entry-point-result={result}"


@pytest.mark.parametrize("preloaded", [False, True], ids=["MLIR first", "driver first"])
def test_mlir_runner_launches_beside_the_drivers_llvm(gpu, lavapipe, lowered, preloaded):
    # By its name, since LD_PRELOAD splits a path at spaces. The runner's run path has its folder.
    variables = {**lavapipe, "LD_PRELOAD": "libvulkan_lvp.so" * preloaded}
    done = run(*mlir_runner(gpu, "i32"), lowered, env=variables)
    assert (FOURTH_POWERS in done.stdout.replace(" ", ""), done.stderr) == (True, "")


def test_a_module_for_spirv_1_4_is_valid(gpu, lavapipe, tmp_path):
    """Its entry point lists the buffers, which an older version forbids."""
    (tmp_path / "new.mlir").write_text(SQUARES.read_text().replace("vce<v1.0", "vce<v1.4"))
    printed = run(*mlir_runner(gpu, "i32"), input=lower(gpu, tmp_path / "new.mlir"), env=lavapipe).stdout
    assert FOURTH_POWERS in printed.replace(" ", "")


def test_an_engine_calls_the_runtime_that_it_lists(gpu, lowered):
    """With no driver, the message shows which runtime was called."""
    variables = {"VK_DRIVER_FILES": lowered.with_name("absent.json")}
    errors = gpu.python(FOLDER / "neighbours.py", "cuda", "engine", env=variables, cwd=lowered.parent).stderr
    assert "there is no Vulkan driver" in errors
    assert "cuInit" not in errors


@pytest.mark.slow
def test_upstreams_vulkan_tests(gpu, lavapipe, upstream):
    lines = [
        (path, option)
        for path in sorted((upstream / "mlir/test/Integration/GPU/Vulkan").glob("*.mlir"))
        for option in re.findall(r"RUN: .*-test-vulkan-runner-pipeline=?(\S*)", path.read_text())
    ]
    assert len(lines) >= 16
    for path, option in lines:
        text = lower(gpu, path, *[f"--{option}"] * bool(option))
        printed = run(*mlir_runner(gpu, "void"), input=text, env=lavapipe).stdout
        run(gpu.prefix / "bin/FileCheck", path, input=printed)
