"""What `jit.compile` takes, and what it says of the rest."""

import ctypes
import io
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from kit import check, function, same, sample
from mlir import ir, jit
from spelling import MAJOR

DOUBLE = """func.func @double(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.addf %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}"""
X = sample("f32", 5)
CSR = "#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>"
LOOPS = "convert-linalg-to-loops, convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts"


def bytecode(text):
    stream = io.BytesIO()
    module = ir.Module.parse(text, ir.Context())
    module.operation.write_bytecode(stream)
    return stream.getvalue()


def test_text_bytecode_and_files(tmp_path):
    (tmp_path / "größe 1.mlirbc").write_bytes(bytecode(DOUBLE))
    windows = "\ufeff// größe\n" + DOUBLE
    (tmp_path / "windows.mlir").write_bytes(windows.replace("\n", "\r\n").encode())
    for source in (DOUBLE.encode(), windows, bytecode(DOUBLE), *tmp_path.iterdir()):
        same(jit.compile(source).double(X), 2 * X)


def test_a_module_is_left_unchanged_and_need_not_outlive_its_program():
    module = ir.Module.parse(DOUBLE, ir.Context())
    before, op = str(module), module.body.operations[0]
    program = jit.compile(module)
    assert (str(module), op.name.value) == (before, "double")
    del module, op
    same(program.double(X), 2 * X)


def test_an_invalid_module():
    module = ir.Module.parse(DOUBLE, ir.Context())
    module.body.operations[0].regions[0].blocks[0].operations[1].erase()
    with pytest.raises(jit.CompileError, match="terminator"):
        jit.compile(module)


def test_names():
    names = ["plain", "a b/c*/ {%x}", "größe", "export", "free", "expf", "main", "jit.run", "f0.plain", 'q"\\']
    quoted = ["".join(f"\\{byte:02X}" for byte in name.encode()) for name in names]
    source = "".join(
        f'func.func @"{name}"() -> i32 {{ %n = arith.constant {n} : i32\n return %n : i32 }}\n'
        for n, name in enumerate(quoted)
    )
    program = jit.compile(source + "func.func private @hidden() { return }")
    assert list(program) == names
    assert [program[name]() for name in names] == list(range(len(names)))
    assert (program.plain(), program.free(), program.größe()) == (0, 4, 2)
    assert not isinstance(program.export, jit.Function)
    with pytest.raises(AttributeError, match=r"'hidden'.*'plain'"):
        program.hidden()
    with pytest.raises(KeyError, match=r"hidden.*plain"):
        program["hidden"]


def test_globals_may_have_the_names_of_the_c_library():
    top = "".join(f"memref.global @{name} : memref<i32> = dense<7>\n" for name in ("free", "abort", "memcpy"))
    body = (
        "%g = memref.get_global @free : memref<i32>\n%r = memref.load %g[] : memref<i32>\n%s = arith.addf %a, %a : !a"
    )
    seven, doubled = function(body, ["tensor<5xf32>"], ["i32", "tensor<5xf32>"], top)(X)
    assert seven == 7
    same(doubled, 2 * X)


OWN_MEMORY = """
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @calloc(i64, i64) -> !llvm.ptr
llvm.func @realloc(!llvm.ptr, i64) -> !llvm.ptr
func.func private @aligned_alloc(index, index) -> index
func.func private @free(index) -> ()
func.func private @puts(!llvm.ptr) -> i32
func.func private @sched_yield()
func.func private @abort()
llvm.mlir.global @getpid("hello\\00")

func.func @make(%value: i64, %bytes: i64) -> i64 {
  %eight = arith.constant 8 : i64
  %small = llvm.call @calloc(%eight, %eight) : (i64, i64) -> !llvm.ptr
  llvm.store %value, %small : i64, !llvm.ptr
  %large = llvm.call @realloc(%small, %bytes) : (!llvm.ptr, i64) -> !llvm.ptr
  %handle = llvm.ptrtoint %large : !llvm.ptr to i64
  return %handle : i64
}
func.func @take(%handle: i64) -> i64 {
  %block = llvm.inttoptr %handle : i64 to !llvm.ptr
  %value = llvm.load %block : !llvm.ptr -> i64
  %address = arith.index_cast %handle : i64 to index
  func.call @free(%address) : (index) -> ()
  return %value : i64
}
func.func @refused(%bytes: i64) -> i1 {
  %block = llvm.call @malloc(%bytes) : (i64) -> !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  %none = llvm.icmp "eq" %block, %null : !llvm.ptr
  return %none : i1
}
func.func @others(%x: tensor<?xf32>, %fine: i1, %stop: i1) -> tensor<?xf32> {
  cf.assert %fine, "not fine"
  scf.if %stop { func.call @abort() : () -> () }
  %size = arith.constant 64 : index
  %block = func.call @aligned_alloc(%size, %size) : (index, index) -> index
  func.call @free(%block) : (index) -> ()
  func.call @sched_yield() : () -> ()
  %text = llvm.mlir.addressof @getpid : !llvm.ptr
  %count = func.call @puts(%text) : (!llvm.ptr) -> i32
  %y = arith.negf %x : tensor<?xf32>
  return %y : tensor<?xf32>
}"""


def test_a_source_that_calls_what_the_runtime_calls(capfd):
    program = jit.compile(OWN_MEMORY)
    handles = [program.make(value, 1 << 22) for value in range(3)]
    assert [program.take(handle) for handle in handles] == [0, 1, 2]
    assert program.refused(1 << 62)
    same(program.others(X, True, False), -X)
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out.endswith("hello\n")
    for fine, message in ((False, "not fine"), (True, "abort")):
        with pytest.raises(jit.ExecutionError, match=message):
            program.others(X, fine, True)


HUGE = "100000x100000xf32"
TOO_LARGE = {
    "global": f'memref.global "private" @g : memref<{HUGE}> = uninitialized',
    "splat": "memref.global @g : memref<1000000000xf32> = dense<0.5>",
    "variable": f"ml_program.global private mutable @g(dense<0.5> : tensor<{HUGE}>) : tensor<{HUGE}>",
    "array": "llvm.mlir.global @g() : !llvm.array<100000 x array<100000 x f32>>",
    "sparse constant": f"func.func @g() {{ %x = arith.constant sparse<[[0, 0]], [1.0]> : tensor<{HUGE}>\nreturn }}",
    "overflow": "func.func @g() { %x = memref.alloc() : memref<4294967296x4294967296xf32>\nreturn }",
    "strides": "func.func @g(%x: tensor<?x0x4294967296x4294967296xf32>) { return }",
    "stack": "func.func @g() { %x = memref.alloca() : memref<1000000000xf32>\nreturn }",
    "vector": "func.func @g() { %x = arith.constant dense<0.5> : vector<10000000xf32>\nreturn }",
    "vectors": "func.func @g(%x: memref<2xvector<1000x1000xf32>>) { return }",
    "integer": "func.func @g(%x: i1000000) { return }",
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_what_is_too_large_is_refused(kind):
    with pytest.raises(jit.CompileError, match=r"^<source>:5:\d+: '[a-z_.]+' is too large: "):
        jit.compile(f"{DOUBLE}\n{TOO_LARGE[kind]}")


def test_a_source_that_is_too_large(tmp_path):
    with open(tmp_path / "hole.mlir", "wb") as stream:
        stream.truncate(33 << 30)
    with pytest.raises(jit.CompileError, match=r"hole\.mlir: the source is too large: 33 GiB"):
        jit.compile(tmp_path / "hole.mlir")


@pytest.mark.parametrize("start", ["module {", "[", "tuple<", "affine_map<(i) -> (" + "- " * 100_000])
def test_a_source_that_is_nested_too_deeply(start, tmp_path):
    text = f"{DOUBLE}\n{'#a = ' * (start != 'module {')}{start * (1 + 100_000 // len(start))}"
    (tmp_path / "deep.mlir").write_text(text)
    for source in (text, text.encode(), tmp_path / "deep.mlir"):
        with pytest.raises(jit.CompileError, match=":5: the source is nested too deeply"):
            jit.compile(source)


def test_deep_regions_in_bytecode():
    with pytest.raises(jit.CompileError, match=r"'builtin\.module' is nested too deeply"):
        jit.compile(bytecode("module {" * 600 + "}" * 600))


def test_brackets_in_strings_and_comments_are_not_nesting():
    noise = "([{<" * 1000
    sets = "".join(f"#set{n} = affine_set<(i) : (i >= {n}, i <= 9999)>\n" for n in range(1000))
    same(jit.compile(f'// " {noise}\n#text = "\\" {noise} \\\\"\n{sets}{DOUBLE}').double(X), 2 * X)


def test_a_static_allocation_that_fails():
    f = function("%r = memref.alloc() : !r", [], ["memref<1000000000x1000000xf32>"])
    with pytest.raises(MemoryError):
        f()


@pytest.mark.parametrize("error", [ValueError, RuntimeError, IndexError, MemoryError, KeyboardInterrupt])
def test_what_a_step_raises(error, monkeypatch):
    def fail(*_):
        raise error("from the bindings")

    monkeypatch.setattr(jit.backend.entries, "add", fail)
    passed_on = error in (MemoryError, KeyboardInterrupt)
    with pytest.raises(error if passed_on else jit.CompileError, match="from the bindings"):
        jit.compile(DOUBLE)


def test_a_refusal_names_the_op_that_the_user_wrote():
    body = "linalg.negf ins(%a : !a) outs(%a : !a)"
    pipeline = "linalg-generalize-named-ops, convert-func-to-llvm"
    with pytest.raises(jit.CompileError, match=r"^<source>:4:1: 'linalg\.generic' .*'linalg\.negf'"):
        function(body, ["memref<4xf32>"], pipeline=pipeline)


@pytest.mark.parametrize(
    "location, where",
    [
        ('fused[unknown, "layer"("a.py":1:2), "b.py":3:4]', "a.py:1:2"),
        ('callsite("inner.py":5:6 at "outer.py":7:8)', "inner.py:5:6"),
        ('"layer"', '<source>: loc("layer")'),
        ('"\\FF.py":1:1', "\ufffd.py:1:1"),
    ],
)
def test_the_place_of_an_op(location, where):
    with pytest.raises(jit.CompileError, match=f"^{re.escape(where)}: 'new.op' cannot be lowered"):
        function(f'"new.op"() : () -> () loc({location})', [])


@pytest.mark.parametrize(
    "op",
    [
        r'"bad\FF.op"() : () -> ()',
        r'%x = arith.constant {"\FF" = 1} 1 : i32',
        r'%x = arith.constant {a = [{b, "\C3"}]} 1 : i32',
        r'%x = arith.constant {a = @"\FF"} 1 : i32',
    ],
)
def test_a_name_that_is_not_utf8(op):
    text, context, stream = f"func.func @f() {{ {op} return }}", ir.Context(), io.BytesIO()
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(text, context)
    module.operation.write_bytecode(stream)
    for source in (text, module, stream.getvalue()):
        with pytest.raises(jit.CompileError, match=r"<source>: the name .* is not UTF-8"):
            jit.compile(source)


def test_a_string_may_hold_any_bytes():
    top = r'llvm.mlir.global constant @bytes("\FF\22, \22\FF\00")'
    assert function(r'%r = arith.constant {"\C3\B6\\FF" = "\FF"} 7 : i32', [], ["i32"], top)() == 7


def test_a_c_interface_is_allowed():
    same(jit.compile(DOUBLE.replace("{", "attributes {llvm.emit_c_interface} {")).double(X), 2 * X)


def test_functions_call_each_other_and_the_c_library():
    source = """
    func.func private @cbrt(f64) -> f64
    func.func @factorial(%n: i64) -> i64 {
      %one = arith.constant 1 : i64
      %more = arith.cmpi sgt, %n, %one : i64
      %r = scf.if %more -> i64 {
        %less = arith.subi %n, %one : i64
        %rest = func.call @factorial(%less) : (i64) -> i64
        %all = arith.muli %n, %rest : i64
        scf.yield %all : i64
      } else { scf.yield %one : i64 }
      return %r : i64
    }
    func.func @root(%n: i64) -> f64 {
      %f = func.constant @factorial : (i64) -> i64
      %m = func.call_indirect %f(%n) : (i64) -> i64
      %x = arith.sitofp %m : i64 to f64
      %y = func.call @cbrt(%x) : (f64) -> f64
      return %y : f64
    }"""
    program = jit.compile(source)
    assert (program.factorial(10), program.root(5)) == (3628800, pytest.approx(120 ** (1 / 3)))


def test_the_runtime_library_prints(capfd):
    top = "func.func private @printMemrefI32(tensor<*xi32>)"
    body = """%any = tensor.cast %a : !a to tensor<*xi32>
      func.call @printMemrefI32(%any) : (tensor<*xi32>) -> ()"""
    function(body, ["tensor<2xi32>"], top=top)(np.array([41, 42], np.int32))
    assert re.search(r"\[41, +42\]", capfd.readouterr().out)


def test_tosa_linalg_tensor_and_scf_together():
    body = """
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %three = arith.constant 3 : index
      %size = tosa.abs %a : (!a) -> !a
      %sum = scf.for %i = %zero to %three step %one iter_args(%t = %size) -> !a {
        %empty = tensor.empty() : !a
        %next = linalg.add ins(%t, %a : !a, !a) outs(%empty : !a) -> !a
        scf.yield %next : !a
      }
      %r = tensor.extract_slice %sum[1] [2] [2] : !a to !r"""
    check(body, [X], (abs(X) + 3 * X)[1::2])


def test_affine_memref_and_vector_together():
    body = """
      %zero = arith.constant 0.0 : f32
      %start = arith.constant 0 : index
      %size = memref.dim %a, %start : !a
      %r = affine.for %i = 0 to %size step 8 iter_args(%sum = %zero) -> f32 {
        %v = vector.transfer_read %a[%i], %zero : !a, vector<8xf32>
        %e = math.erf %v : vector<8xf32>
        %g = vector.shape_cast %e : vector<8xf32> to vector<2x4xf32>
        %t = vector.transpose %g, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
        %next = vector.multi_reduction <add>, %t, %sum [0, 1] : vector<4x2xf32> to f32
        affine.yield %next : f32
      }"""
    x = sample("f32", 21)
    assert function(body, ["memref<?xf32>"], ["f32"])(x) == pytest.approx(scipy.special.erf(x).sum(), abs=1e-5)


def test_compound_linalg_ops():
    body = """
      %e0 = tensor.empty() : !r
      %r = linalg.softmax dimension(1) ins(%a : !a) outs(%e0 : !r) -> !r
      %e1 = tensor.empty() : !s
      %s = linalg.pack %a inner_dims_pos = [1] inner_tiles = [2] into %e1 : !a -> !s
      %t = linalg.unpack %b inner_dims_pos = [1] inner_tiles = [2] into %e0 : !b -> !t"""
    x, y = sample("f32", 3, 6), sample("f32", 3, 3, 2)
    check(body, [x, y], scipy.special.softmax(x, 1), x.reshape(3, 3, 2), y.reshape(3, 6))


def test_complex():
    body = """
      %empty = tensor.empty() : !r
      %r = linalg.map ins(%a : !a) outs(%empty : !r) (%z: complex<f64> OUTPUT) {
        %e = complex.exp %z : complex<f64>
        %q = complex.div %e, %z : complex<f64>
        linalg.yield %q : complex<f64>
      }""".replace("OUTPUT", ", %unused: complex<f64>" * (MAJOR >= 22))
    z = sample("complex<f64>", 7)
    check(body, [z], np.exp(z) / z, tolerance=1e-12)


def test_sparse_tensors_inside_a_function():
    body = """
      %sparse = sparse_tensor.convert %a : !a to tensor<6x5xf32, #csr>
      %zeros = arith.constant dense<0.0> : !r
      %r = linalg.matvec ins(%sparse, %b : tensor<6x5xf32, #csr>, !b) outs(%zeros : !r) -> !r"""
    a = sample("f32", 6, 5) * sample("i1", 6, 5)
    check(body, [a, X], a @ X, top=CSR)


@pytest.mark.parametrize("threads", [1, 2])
def test_async(threads):
    body = """
      %token, %value = async.execute -> !async.value<f32> {
        linalg.add ins(%a, %a : !a, !a) outs(%a : !a)
        %square = arith.mulf %b, %b : f32
        async.yield %square : f32
      }
      %r = async.await %value : !async.value<f32>
      %unawaited = async.execute [%token] {
        linalg.negf ins(%a : !a) outs(%a : !a)
        async.yield
      }"""
    x = sample("f32", 100_000)
    expected = -2 * x
    assert function(body, ["memref<?xf32>", "f32"], ["f32"], threads=threads)(x, 3.0) == 9
    same(x, expected)


def test_a_transform_script_in_the_source_is_ignored():
    script = """module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op) { transform.yield } }"""
    same(jit.compile(DOUBLE + script).double(X), 2 * X)


@pytest.mark.parametrize("pipeline", [LOOPS, f"builtin.module({LOOPS})"])
def test_a_pipeline_of_ones_own_keeps_the_checks(pipeline):
    negate = function("linalg.negf ins(%a : !a) outs(%b : !b)", ["memref<?xf32>"] * 2, pipeline=pipeline)
    y = np.zeros_like(X)
    negate(X, y)
    same(y, -X)
    with pytest.raises(ValueError, match=r"argument 0.*argument 1"):
        negate(X, y[:3])


def test_a_pipeline_of_ones_own_does_not_write_a_tensor():
    pipeline = "one-shot-bufferize{bufferize-function-boundaries}, " + LOOPS
    body = "%r = linalg.negf ins(%a : !a) outs(%a : !a) -> !a"
    x = X.copy()
    same(function(body, ["tensor<5xf32>"], ["tensor<5xf32>"], pipeline=pipeline)(x), -X)
    same(x, X)


@pytest.mark.parametrize(
    "pipeline, message",
    [
        ("no-such-pass", "no-such-pass"),
        ("builtin.module(canonicalize", "pipeline is invalid"),
        ("canonicalize", r"'func\.func' cannot be lowered"),
        (f"convert-func-to-llvm{{use-bare-ptr-memref-call-conv}}, {LOOPS}", "descriptors"),
    ],
)
def test_a_pipeline_that_does_not_do(pipeline, message):
    with pytest.raises(jit.CompileError, match=message):
        function("", ["memref<4xf32>"], pipeline=pipeline)


def test_the_lowering_can_be_read():
    program = jit.compile(DOUBLE)
    assert "llvm.fadd" in program.lowered
    assert ir.Module.parse(program.lowered, ir.Context()).operation.verify()
    assert "one-shot-bufferize" in program.pipeline
    (step,) = (step for step in program.steps if "one-shot-bufferize" in step.recipe)
    assert "memref.alloc" in step.ir


def test_an_op_on_tensors_that_cannot_be_lowered(tmp_path):
    op = 'tosa.custom %x {operator_name = "a", domain_name = "b", implementation_attrs = ""} : (!t) -> !t'
    path = tmp_path / "a b.mlir"
    path.write_bytes(
        f"!t = tensor<4xf32>\r\nfunc.func @f(%x: !t) -> !t {{\r\n  %y = {op}\r\n  return %y : !t }}".encode()
    )
    with pytest.raises(jit.CompileError, match=rf"^{re.escape(str(path))}:3:8: .*'tosa.custom'"):
        jit.compile(path)


@pytest.mark.parametrize("place", ["", 'loc("model.py":7:1)'])
def test_a_scalar_op_that_cannot_be_lowered(place):
    source = f"func.func @f(%x: f32) -> f32 {{\n%y = spirv.GL.Sin %x : f32 {place}\nreturn %y : f32 }}"
    where = "model.py:7:1" if place else "<source>:2:6"
    with pytest.raises(jit.CompileError, match=rf"^{where}: 'spirv.GL.Sin' cannot be lowered"):
        jit.compile(source)


def test_a_function_that_nothing_defines():
    with pytest.raises(jit.CompileError, match="nowhere"):
        function("func.call @nowhere() : () -> ()", [], top="func.func private @nowhere()")


def test_bytecode_from_a_newer_mlir():
    data = bytecode(DOUBLE)
    (ours,) = re.findall(rb"MLIR(\d\d)\.", data)
    with pytest.raises(jit.CompileError, match=rf"MLIR 99, which is newer than this MLIR {int(ours)}\. Save .* text"):
        jit.compile(data.replace(b"MLIR" + ours, b"MLIR99"))


def test_bytecode_of_a_newer_format():
    data = bytecode(DOUBLE)
    with pytest.raises(jit.CompileError, match=r"newer.*Save .* text"):
        jit.compile(data[:4] + bytes([data[4] + 20]) + data[5:])


@pytest.mark.parametrize(
    "source, error, message",
    [
        ("", jit.CompileError, "no public func.func"),
        ("func.func private @f() { return }", jit.CompileError, "no public func.func"),
        ("\n\nfunc.func @f( {", jit.CompileError, "<source>:3:"),
        (DOUBLE.replace("arith.addf", "stablehlo.add"), jit.CompileError, "<source>:2:.*'stablehlo.add'"),
        ('func.func @f() { "new.op"() : () -> ()\nreturn }', jit.CompileError, "<source>:1:18: 'new.op' cannot"),
        (DOUBLE.replace("return %y", "return %z"), jit.CompileError, "<source>:3:10: .*undeclared"),
        (DOUBLE.encode("utf-16"), jit.CompileError, "UTF-8"),
        (DOUBLE + "\0func.func @g( {", jit.CompileError, "<source>:4:"),
        ('func.func @"\\FF"() { return }', jit.CompileError, "<source>:1:1: .* not UTF-8"),
        ('func.func @f() { call @"\\FF"() : () -> ()\nreturn }', jit.CompileError, "not UTF-8"),
        ("// \udc80", jit.CompileError, "UTF-8"),
        (bytecode(DOUBLE)[:40], jit.CompileError, "<source>"),
        (b"ML\xefR", jit.CompileError, "<source>"),
        ("model.mlir", jit.CompileError, r"Path\('model.mlir'\)"),
        (Path("absent.mlir"), FileNotFoundError, "absent.mlir"),
        (Path(), IsADirectoryError, "directory"),
        (None, TypeError, "not NoneType"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_bad_sources(source, error, message):
    with pytest.raises(error, match=message):
        jit.compile(source)


@pytest.mark.parametrize(
    "options",
    [{"threads": n} for n in (0, -1, 1.5, "2", True, 1 << 40)]
    + [{"pipeline": ["cse"]}, {"threads": 2, "pipeline": "cse"}],
    ids=str,
)
def test_bad_options(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        jit.compile(DOUBLE, **options)
