"""The GPU runtimes, and mlir.jit's targets. lavapipe is the Vulkan driver; CUDA needs a GPU only to launch."""

import re
import shutil
import signal

import pytest

from support import MAJOR, PLATFORM, PROGRAMS, ROOT, SOVERSION, Environment, run

FOLDER = PROGRAMS / "gpu"
LIBRARIES = "from mlir.distribution import runtime_libs as r; import sys; print(*r(*sys.argv[1:]), sep='\\n')"
OUR_LLVM = f"libLLVM.so.{SOVERSION}"


@pytest.fixture(scope="module")
def gpu(environment):
    runtimes = f"libmlir-vulkan-runtime{MAJOR}", f"libmlir-cuda-runtime{MAJOR}"
    cuda = "cuda-version 12.2.*", f"cuda-driver-dev_{PLATFORM}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONDA_OVERRIDE_CUDA", "12")
        return environment("gpu größe", "mlir-python", "mlir-tools", "mesa-lavapipe", *runtimes, *cuda)


@pytest.fixture
def lavapipe(gpu):
    """Hides the machine's own drivers. With a shader from its cache, lavapipe would not use its LLVM."""
    return {"VK_DRIVER_FILES": gpu.prefix / "share/vulkan/icd.d", "MESA_SHADER_CACHE_DISABLE": "true"}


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


def test_the_command_line_finds_the_environments_driver(gpu, tmp_path):
    (tmp_path / "f.mlir").write_text("""
    func.func @f(%x: tensor<f32>) -> tensor<f32> {
      %y = arith.mulf %x, %x : tensor<f32>
      return %y : tensor<f32>
    }""")
    uncached = {"MESA_SHADER_CACHE_DISABLE": "true"}  # Mesa complains if the caller's cache is not writable
    done = gpu.python("-m", "mlir.jit", "--target", "vulkan", "f.mlir", "1.5", env=uncached, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("result0: 2.25\n", "")


def test_the_manuals_example_keeps_the_drivers_llvm_out(gpu, lavapipe):
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/gpu.md").read_text(), re.DOTALL)
    done = gpu.python("-c", program + "print(open('/proc/self/maps').read())", env=lavapipe)
    assert done.stdout.startswith(program.rpartition("# ")[2])
    assert set(re.findall(r"libLLVM\S*", done.stdout)) == {OUR_LLVM}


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
    path.write_text(lower(gpu, ROOT / "recipe/tests/libmlir-vulkan-runtime/squares.mlir"))
    return path


def test_the_driver_crashes_in_the_process_of_an_engine(gpu, lavapipe, lowered):
    """If it stops doing so, revise docs/gpu.md."""
    program = "-X", "faulthandler", FOLDER / "neighbours.py", "engine"
    done = gpu.python(*program, env=lavapipe, cwd=lowered.parent, check=False)
    assert done.returncode == -signal.SIGSEGV, done.stdout + done.stderr
    assert "launching" in done.stdout


def test_an_engine_calls_the_runtime_that_it_lists(gpu, lowered):
    """With no driver, the message shows which runtime was called."""
    variables = {"VK_DRIVER_FILES": lowered.with_name("absent.json")}
    errors = gpu.python(FOLDER / "neighbours.py", "cuda", "engine", env=variables, cwd=lowered.parent).stderr
    assert "there is no Vulkan driver" in errors
    assert "cuInit" not in errors


def test_mlir_refuses_to_be_loaded_after_the_driver(gpu, lavapipe):
    done = gpu.python(FOLDER / "neighbours.py", "driver", "engine", env=lavapipe, check=False)
    assert done.returncode == 1
    assert re.search(r"ImportError: .*/libLLVM\.so\.\S+ is another LLVM", done.stderr)


@pytest.mark.slow
def test_upstreams_vulkan_tests(gpu, lavapipe, developer, upstream, tmp_path):
    """As executables, since mlir-runner has our LLVM."""
    lines = [
        (path, option)
        for path in sorted((upstream / "mlir/test/Integration/GPU/Vulkan").glob("*.mlir"))
        for option in re.findall(r"RUN: .*-test-vulkan-runner-pipeline=?(\S*)", path.read_text())
    ]
    assert len(lines) >= 16
    (tmp_path / "main.c").write_text("void test(void); int main(void) { test(); }")
    script = f"""
        mlir-translate --mlir-to-llvmir | llc --filetype=obj --relocation-model=pic -o test.o
        $CC main.c test.o "$GPU"/libmlir_{{vulkan_runtime,runner_utils}}.so.{SOVERSION} -o test \\
            -Wl,-rpath,"$GPU",--allow-shlib-undefined
        ./test | "$CONDA_PREFIX/libexec/llvm/FileCheck" "$SOURCE"
    """
    for path, option in lines:
        text = lower(gpu, path, *[f"--{option}"] * bool(option)).replace("@main(", "@test(")
        developer.shell(script, input=text, env={**lavapipe, "GPU": gpu.prefix / "lib", "SOURCE": path}, cwd=tmp_path)
