"""A program that was kept on disk is the same program, and nothing else is ever taken for it."""

import os
import shutil
import stat
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from kit import same, sample
from mlir import ir, jit
from mlir.jit import building, targets
from mlir.jit.cache import cached, keys

MODEL = """!x = tensor<?x64xf32>
func.func @f(%x: !x, %i: index) -> (!x, f32) {
  %w = arith.constant dense_resource<w> : tensor<64x64xf32>
  %y = linalg.matmul ins(%x, %w : !x, tensor<64x64xf32>) outs(%x : !x) -> !x loc("dense")
  %one = tensor.extract %w[%i, %i] : tensor<64x64xf32>
  return %y, %one : !x, f32
}"""
W, X = sample("f32", 64, 64), sample("f32", 9, 64)


def constant(number):
    return f"func.func @f() -> i32 {{ %r = arith.constant {number} : i32 return %r : i32 }}"


@pytest.fixture
def compiles(monkeypatch):
    """Gets an item each time that a source is compiled."""
    found, build = [], building.build
    monkeypatch.setattr(building, "build", lambda *arguments: found.append(1) or build(*arguments))
    return found


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    jit.compile(MODEL, weights={"w": W}, threads=2, cache=folder)
    return folder


def model(folder):
    return jit.compile(MODEL, weights={"w": W}, threads=2, cache=folder)


def test_a_cached_program_is_whole(filled, compiles, tmp_path):
    program = model(filled)
    y, one = program.f(X, 3)
    same(y, X @ W + X)
    assert one == W[3, 3]
    with pytest.raises(jit.ExecutionError, match=r"tensor\.extract.*<source>:5:10|<source>:5:10.*tensor\.extract"):
        program.f(X, 64)
    with pytest.raises(TypeError, match="argument 0"):
        program.f(X.astype(float), 0)
    assert "jit.contract" in program.lowered
    assert "dense" in [layer.name for layer in program.f.profile(X, 0, repeat=1).layers]
    assert W.tobytes() in program.export(tmp_path / "net")[0].read_bytes()
    assert not compiles


SECOND = """
import os, sys
import numpy as np
from mlir import jit
from mlir.jit import building

del building.build
w, x = (np.load(os.path.join(sys.argv[2], name)) for name in ("w.npy", "x.npy"))
f = jit.compile(sys.argv[3], weights={"w": w}, threads=2, cache=sys.argv[1]).f
y = f(x, 0)[0]
if not (child := os.fork()):
    os._exit(not (f(x, 0)[0] == y).all())
assert os.waitpid(child, 0)[1] == 0
sys.stdout.buffer.write(y.tobytes())
"""


def test_another_process_needs_no_compiler_and_can_fork(filled, tmp_path):
    np.save(tmp_path / "w.npy", W)
    np.save(tmp_path / "x.npy", X)
    command = [sys.executable, "-c", SECOND, filled, tmp_path, MODEL]
    output = subprocess.check_output(command, env={**os.environ, "PATH": ""}, timeout=120)
    assert output == model(False).f(X, 0)[0].tobytes()


def test_the_key_covers_what_the_program_depends_on(tmp_path, monkeypatch):
    file, seen = tmp_path / "model", []

    def is_new(*parts):
        seen.append(keys.key(parts))
        return seen[-1] not in seen[:-1]

    for content in (bytes(9 << 20), bytes(5 << 20) + b"\1" + bytes((4 << 20) - 1), b""):
        file.write_bytes(content)
        os.utime(file, (0, 0))
        assert is_new(file)
    assert not is_new(file)
    other = W.copy()
    other[-1, -1] += 1
    for part in (
        W,
        other,
        W.T,
        W.view(np.int32),
        W.reshape(-1),
        {"a": W},
        {"b": W},
        "1",
        b"1",
        1,
        True,
        None,
        ["a", "b"],
        ["ab"],
    ):
        assert is_new(part)
    assert not is_new(W.copy())
    assert all(is_new(ir.Module.parse(constant(n), ir.Context())) for n in (1, 2))
    monkeypatch.setattr(targets, "host", lambda fact: "another")
    assert is_new(file)
    monkeypatch.setattr(keys, "runtime_libs", list)
    assert is_new(file)
    monkeypatch.setattr(keys, "_versions", str)
    assert is_new(file)


def test_weights_and_options_have_entries_of_their_own(tmp_path, compiles):
    source = "!v = tensor<2000xf32> func.func @f() -> !v { %r = arith.constant dense_resource<v> : !v return %r : !v }"
    for seed, threads in [(0, 1), (1, 1), (0, 2)] * 2:
        v = sample("f32", 2000, seed=seed)
        same(jit.compile(source, weights={"v": v}, threads=threads, cache=tmp_path).f(), v, 0)
    assert len(compiles) == 3


def test_a_file_that_changes_while_it_is_compiled_is_not_kept(tmp_path):
    file = tmp_path / "f.mlir"
    file.write_text(constant(1))

    def build():
        file.write_text(constant(2))
        return jit.compile(file), None

    cached(tmp_path / "cache", [file], build)
    assert not list((tmp_path / "cache").iterdir())


def test_a_record_comes_back(tmp_path):
    for build in (lambda: (jit.compile(constant(7)), {"names": ("x", "y")}), pytest.fail):
        program, record = cached(tmp_path, ["seven"], build)
        assert (program.f(), record) == (7, {"names": ["x", "y"]})


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


DAMAGES = {
    "empty": lambda data: b"",
    "half": lambda data: data[: len(data) // 2],
    "short": lambda data: data[:-1],
    "long": lambda data: data + b"\0",
    "length": lambda data: flipped(data, 39),
    "code": lambda data: flipped(data, data.index(b'"object"') + 500),
    "weights": lambda data: flipped(data, -100),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_compiled_again(filled, tmp_path, damage):
    program, parts = model(filled), ["model"]
    cached(tmp_path, parts, lambda: (program, "first"))
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(DAMAGES[damage](entry.read_bytes()))
    assert cached(tmp_path, parts, lambda: (program, "again"))[1] == "again"
    assert cached(tmp_path, parts, pytest.fail)[1] == "again"


def test_an_entry_under_another_name_is_not_used(tmp_path):
    jit.compile(constant(1), cache=tmp_path)
    (first,) = tmp_path.iterdir()
    jit.compile(constant(2), cache=tmp_path)
    shutil.copy(first, *set(tmp_path.iterdir()) - {first})
    assert jit.compile(constant(2), cache=tmp_path).f() == 2


def test_writers_and_readers_at_once(filled, tmp_path):
    program, barrier, answers = model(filled), threading.Barrier(4), []

    def build():
        barrier.wait(60)
        return program, None

    def use():
        answers.extend(cached(tmp_path, ["one"], each)[0].f(X, 1)[1] for each in (build, pytest.fail))

    threads = [threading.Thread(target=use) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert answers == [W[1, 1]] * 8
    assert len(list(tmp_path.iterdir())) == 1


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_default_folder_is_private(filled, tmp_path, monkeypatch):
    monkeypatch.delenv("MLIR_JIT_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cached(True, [], lambda: (model(filled), None))
    assert [mode(path) for path in sorted(tmp_path.rglob("*"))] == [0o700, 0o600]
    assert (tmp_path / "mlir-jit").is_dir()


def test_what_others_can_write_is_not_run(filled, tmp_path):
    program = model(filled)

    def record(text):
        return cached(tmp_path, [], lambda: (program, text))[1]

    assert [record("first"), record("unused")] == ["first"] * 2
    next(tmp_path.iterdir()).chmod(0o660)
    assert [record("second"), record("unused")] == ["second"] * 2
    tmp_path.chmod(0o777)
    assert [record("third"), record("unused")] == ["third"] * 2
    inner = tmp_path / f"mlir-jit-{os.geteuid()}"
    assert (mode(tmp_path), mode(inner)) == (0o777, 0o700)
    inner.chmod(0o770)
    with pytest.warns(RuntimeWarning, match="other users can write"):
        assert record("fourth") == "fourth"


def test_the_entries_used_longest_ago_go_and_other_files_stay(filled, tmp_path, monkeypatch):
    program, size = model(filled), next(filled.iterdir()).stat().st_size
    monkeypatch.setenv("MLIR_JIT_CACHE_SIZE", str(int(2.5 * size)))
    notes, abandoned = tmp_path / "notes.mlirjit", tmp_path / f"{'0' * 64}.mlirjit.{'0' * 16}"
    for path in (notes, abandoned):
        path.write_bytes(bytes(3 * size))
        os.utime(path, (0, 0))
    for name in "abac":
        cached(tmp_path, [name], lambda: (program, None))
        for path in tmp_path.iterdir():
            os.utime(path, (0, max(0, path.stat().st_mtime - 10)))
    assert {path.name for path in tmp_path.iterdir()} == {notes.name, *(f"{keys.key([x])}.mlirjit" for x in "ac")}
    monkeypatch.setenv("MLIR_JIT_CACHE_SIZE", "1K")
    with pytest.warns(RuntimeWarning, match="MLIR_JIT_CACHE_SIZE allows 1,024"):
        cached(tmp_path, ["d"], lambda: (program, None))


def test_bad_options(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.warns(RuntimeWarning, match=r"cache folder .*file.*Not a directory"):
        assert jit.compile(constant(1), cache=tmp_path / "file").f() == 1
    with pytest.raises(TypeError, match="cache must be True, False or the path of a folder, not 1"):
        jit.compile(constant(1), cache=1)
    with pytest.raises(TypeError, match="cannot tell one object from another"):
        jit.compile(object(), cache=tmp_path)
    with pytest.raises(ValueError, match="regular file"):
        jit.compile(Path(os.devnull), cache=tmp_path)
    monkeypatch.setenv("MLIR_JIT_CACHE_SIZE", "much")
    with pytest.raises(ValueError, match="MLIR_JIT_CACHE_SIZE must be a size"):
        jit.compile(constant(1), cache=tmp_path)


NEEDS = {
    "a compiler's helper": """func.func @f(%x: f32) -> f32 {
      %half = arith.truncf %x : f32 to bf16  %wide = arith.fptosi %x : f32 to i128
      %square = arith.muli %wide, %wide : i128  %back = arith.divsi %square, %wide : i128
      %a = arith.extf %half : bf16 to f32  %b = arith.sitofp %back : i128 to f32
      %r = arith.addf %a, %b : f32  return %r : f32 }""",
    "tasks": """func.func @f(%x: f32) -> f32 {
      %token, %value = async.execute -> !async.value<f32> { %y = arith.addf %x, %x : f32 async.yield %y : f32 }
      %r = async.await %value : !async.value<f32>  return %r : f32 }""",
    "a thread's global": """llvm.mlir.global internal thread_local @factor(2.0 : f32) : f32
      func.func @f(%x: f32) -> f32 { %at = llvm.mlir.addressof @factor : !llvm.ptr
        %two = llvm.load volatile %at : !llvm.ptr -> f32  %r = arith.mulf %x, %two : f32  return %r : f32 }""",
}


@pytest.mark.parametrize("need", NEEDS)
def test_what_the_engine_provides_is_there(tmp_path, compiles, need):
    assert [jit.compile(NEEDS[need], cache=tmp_path).f(3.0) for _ in range(2)] == [6, 6]
    assert len(compiles) == 1
