"""Program.export: the choice of a processor, and what happens on another."""

import dataclasses
import platform
import struct
import sys
from types import SimpleNamespace

import exports
import ml_dtypes
import numpy as np
import pytest
from kit import same, sample
from mlir import jit
from mlir.jit import targets
from mlir.jit.aot import features, guard, processors
from mlir.jit.calling import code, objects

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86 code")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="is about ELF and libgcc")

W, X = sample("f32", 37, 45), sample("f32", 5, 37)
PRODUCT = """func.func @f(%x: tensor<5x37xf32>) -> tensor<5x45xf32> {
  %w = arith.constant dense_resource<w> : tensor<37x45xf32>
  %zero = arith.constant dense<0.0> : tensor<5x45xf32>
  %y = linalg.matmul ins(%x, %w : tensor<5x37xf32>, tensor<37x45xf32>) outs(%zero : tensor<5x45xf32>)
      -> tensor<5x45xf32>
  return %y : tensor<5x45xf32>
}"""
EACH = '{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}'
TWICE = "func.func @f(%n: i32) -> i32 { %r = arith.addi %n, %n : i32  return %r : i32 }"
CRC = """func.func @f(%n: i32) -> i32 {
  %seed = arith.constant 7 : i32
  %r = llvm.call_intrinsic "llvm.x86.sse42.crc32.32.32"(%seed, %n) : (i32, i32) -> i32
  return %r : i32
}"""
ANNOUNCED = """
llvm.func @putchar(i32) -> i32
llvm.func @say(%letter: i32) {
  %newline = llvm.mlir.constant(10 : i32) : i32
  llvm.call @putchar(%letter) : (i32) -> i32
  llvm.call @putchar(%newline) : (i32) -> i32
  llvm.return
}
llvm.func @a() { %c = llvm.mlir.constant(97 : i32) : i32  llvm.call @say(%c) : (i32) -> ()  llvm.return }
llvm.func @b() { %c = llvm.mlir.constant(98 : i32) : i32  llvm.call @say(%c) : (i32) -> ()  llvm.return }
llvm.func @c() { %c = llvm.mlir.constant(99 : i32) : i32  llvm.call @say(%c) : (i32) -> ()  llvm.return }
llvm.mlir.global_ctors ctors = [@b, @a], priorities = [65535 : i32, 200 : i32], data = [#llvm.zero, #llvm.zero]
llvm.mlir.global_dtors dtors = [@c], priorities = [65535 : i32], data = [#llvm.zero]
func.func @f(%x: memref<5x37xf32>) -> memref<5x37xf32> { return %x : memref<5x37xf32> }
"""


@pytest.fixture(scope="module")
def product():
    return jit.compile(PRODUCT, weights={"w": W})


@pytest.fixture(scope="module")
def twice():
    return jit.compile(TWICE)


def test_this_machine(product, tmp_path):
    same(exports.load(product, tmp_path)["f"](X), X @ W)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["net.h", "net.o"]


@on_linux
def test_arm(twice, tmp_path):
    object_file, header = twice.export(tmp_path / "net", cpu="neoverse-n1")
    assert struct.unpack_from("<4s14xH", object_file.read_bytes()) == (b"\x7fELF", 183)
    assert "dotprod" in header.read_text()


def test_an_unknown_processor(twice, tmp_path, capfd):
    with pytest.raises(ValueError, match=r"unknown processor 'zen3' \(did you mean 'znver3'.*'x86-64-v3'"):
        twice.export(tmp_path / "net", cpu="zen3")
    for cpu in ("", "help", "x86-64-v3,+avx512f", "znver3\0"):
        with pytest.raises(ValueError, match="unknown processor"):
            twice.export(tmp_path / "net", cpu=cpu)
    with pytest.raises(ValueError, match="32-bit"):
        twice.export(tmp_path / "net", cpu="i686")
    with pytest.raises(TypeError, match="LLVM's name"):
        twice.export(tmp_path / "net", cpu=3)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_the_guard_knows_what_each_family_needs():
    known = [{*architecture.given, *architecture.features} for architecture in (features.X86, features.ARM)]
    for family in targets.FAMILIES.values():
        assert any({*family.needs} <= names for names in known), family.name


@on_x86
def test_the_guard_names_just_what_llvm_finds_missing(twice, tmp_path, monkeypatch):
    everything = tuple(features.X86.features)
    if not (lacking := [name for name in everything if name not in targets.host_features()]):
        pytest.skip("this machine has every feature")
    demanding = dataclasses.replace(features.X86, ordinary=frozenset(everything))
    monkeypatch.setattr(processors, "find", lambda cpu: processors.Processor("x86-64", demanding, everything))
    function = exports.load(twice, tmp_path)["f"]
    for _ in range(2):
        with pytest.raises(jit.ExecutionError) as caught:
            function(1)
        assert str(caught.value) == f"f: {guard.LACKS} {' '.join(lacking)}"


@pytest.mark.slow
def test_processors_with_the_same_vectors_need_the_same():
    assert processors.find("x86-64").features == ()
    assert processors.find("znver3").usual == processors.find("haswell").usual == processors.find("x86-64-v3").usual
    assert processors.find("znver5").usual == processors.find("cascadelake").usual


@pytest.mark.slow
@on_x86
def test_a_source_that_names_an_instruction(tmp_path, capfd):
    program = jit.compile(CRC)
    assert exports.load(program, tmp_path, "x86-64-v2")["f"](12345) == program.f(12345)
    assert "crc32" in (tmp_path / "net.h").read_text()
    before = (tmp_path / "net.o").read_bytes()
    for cpu in ("x86-64", "cortex-a72"):
        with pytest.raises(jit.CompileError, match=f"cannot be compiled for {cpu}: .*crc32"):
            program.export(tmp_path / "net", cpu=cpu)
    assert (tmp_path / "net.o").read_bytes() == before
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
@on_x86
def test_vectors_are_aligned_for_the_chosen_processor(tmp_path):
    program = jit.compile("""func.func @f(%at: index) {
      %bytes = memref.alloc() : memref<256xi8>
      %vectors = memref.view %bytes[%at][] : memref<256xi8> to memref<vector<16xi32>>
      %zeros = arith.constant dense<0> : vector<16xi32>
      memref.store %zeros, %vectors[] : memref<vector<16xi32>>
      return
    }""")
    function = exports.load(program, tmp_path, "x86-64")["f"]
    function(16)
    with pytest.raises(jit.ExecutionError, match="not aligned"):
        function(8)


@pytest.mark.slow
@on_x86
@on_linux
def test_halves_need_no_library(tmp_path):
    """LLVM's own casts are used, since ours for bf16 call nothing."""
    casts = {"widen": ("fpext", "f16", "f32"), "half": ("fptrunc", "f32", "f16"), "brain": ("fptrunc", "f32", "bf16")}
    source = "".join(
        f"""func.func @{name}(%x: memref<?x{old}>, %y: memref<?x{new}>) {{
          linalg.generic {EACH} ins(%x : memref<?x{old}>) outs(%y : memref<?x{new}>) {{
          ^bb0(%a: {old}, %unused: {new}):
            %b = llvm.{cast} %a : {old} to {new}
            linalg.yield %b : {new}
          }}
          return
        }}"""
        for name, (cast, old, new) in casts.items()
    )
    functions = exports.load(jit.compile(source), tmp_path, "x86-64")
    symbols = objects.Linked((tmp_path / "net.o").read_bytes(), {}).symbols
    assert not [symbol.name for symbol in symbols if symbol.section is None and symbol.name.endswith("f2")]
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    # Every sign, exponent and kept fraction, on a tie and on each side of it.
    singles = ((np.arange(1 << 20, dtype=np.uint32) << 12)[:, None] + np.uint32([0, 1, 0xFFF])).view(np.float32).ravel()
    for name, x, dtype in (("widen", halves, "f4"), ("half", singles, "f2"), ("brain", singles, ml_dtypes.bfloat16)):
        with np.errstate(all="ignore"):
            actual, expected, numbers = np.zeros(x.shape, dtype), x.astype(dtype), ~np.isnan(x)
            functions[name](x, actual)
            assert actual[numbers].tobytes() == expected[numbers].tobytes()
            assert np.isnan(actual[~numbers]).all()


@pytest.mark.slow
@exports.needs_emulators
@pytest.mark.parametrize(
    ("cpu", "emulated", "lacking"),
    [
        ("neoverse-n1", "neoverse-n1", None),
        ("cortex-a72", "neoverse-n1", None),
        ("neoverse-n1", "cortex-a72", "lse fullfp16 dotprod"),
        ("x86-64-v2", "valgrind", None),
        ("znver4", "valgrind", "avx512f avx512dq avx512cd avx512bw avx512vl avx512vnni"),
    ],
)
def test_on_another_processor(product, cpu, emulated, lacking, tmp_path):
    printed = exports.emulate(product, tmp_path, cpu, emulated, {"f": [X]})
    assert printed == [f"{guard.LACKS} {lacking}"] * bool(lacking)
    if not lacking:
        same(exports.result(tmp_path, "f", X @ W), X @ W)


@pytest.mark.slow
@exports.needs_emulators
def test_constructors_run_only_where_calls_do(tmp_path, monkeypatch):
    # Loaded here, the program would print when it is collected, during some other test.
    monkeypatch.setattr(code, "from_module", lambda *_: SimpleNamespace(entry=lambda number: 0))
    program = jit.compile(ANNOUNCED)
    assert exports.emulate(program, tmp_path, "neoverse-n1", "neoverse-n1", {"f": [X]}) == ["a", "b", "c"]
    (refusal,) = exports.emulate(program, tmp_path, "neoverse-n1", "cortex-a72", {"f": [X]})
    assert refusal.startswith(guard.LACKS)
