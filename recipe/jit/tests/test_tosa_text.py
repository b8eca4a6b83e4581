"""TOSA text is read as any version of MLIR spells it, and keeps its lines and columns."""

import numpy as np
import pytest
from kit import sample
from mlir import ir, jit
from mlir.jit.importers.source import read

T = "tensor<2xf32>"
SIGNATURE = f": ({T}, {T}) -> {T}"
X, Y = np.float32([np.nan, 1]), np.float32([2, 3])


def wrapped(body, name="f", more=""):
    return f"func.func @{name}(%x: {T}, %y: {T}{more}) -> {T} {{ {body} return %r : {T} }}\n"


MODES = [
    f'%r = tosa.maximum %x, %y {{nan_mode = "IGNORE"}} {SIGNATURE}',
    f"%r = tosa.maximum %x, %y {{nan_mode = IGNORE}} {SIGNATURE}",
    f"%r = tosa.maximum %x, %y {{nan_mode=IGNORE}} {SIGNATURE}",
    f"%r = tosa.maximum %x, %y {{nan_mode =\n IGNORE}} {SIGNATURE}",
    f"%r = tosa.maximum %x, %y {{nan_mode = #tosa.nan_mode<IGNORE>}} {SIGNATURE}",
    f"%r = tosa.maximum %x, %y {{nan_mode = #old}} {SIGNATURE}",
    f'%r = "tosa.maximum"(%x, %y) <{{nan_mode = "IGNORE"}}> {SIGNATURE}',
    f'%r = "tosa.maximum"(%x, %y) <{{nan_mode = #tosa.nan_mode<IGNORE>}}> {SIGNATURE}',
    f'%r = "tosa.maximum"(%x, %y) {{nan_mode = #tosa<nan_mode<IGNORE>>}} {SIGNATURE}',
    f'%r = "tosa.maximum"(%x, %y) <{{nan_mode = #new}}> {SIGNATURE}',
]
ALIASES = '#old = "IGNORE"\n#new = #tosa.nan_mode<IGNORE>\n'
BRANCHES = {
    "i1": f"%r = tosa.cond_if %c -> ({T}) {{ tosa.yield %x : {T} }} else {{ tosa.yield %y : {T} }}",
    "1xi1": f"%r = tosa.cond_if %c : tensor<1xi1> -> {T} {{ tosa.yield %x : {T} }} else {{ tosa.yield %y : {T} }}",
    "1x1xi1": f"""%r = tosa.cond_if %c (%a = %x, %b = %y) : tensor<1x1xi1> ({T}, {T})
          -> {T} {{
        ^bb0(%a: {T}, %b: {T}):
          %inner = tosa.cond_if %c : tensor<1x1xi1> -> ({T}) {{ tosa.yield %a : {T} }} else {{ tosa.yield %b : {T} }}
          tosa.yield %inner : {T}
        }} // }}
        else {{
        ^bb0(%a: {T}, %b: {T}):
          tosa.yield %b : {T}
        }} {{note = "}}"}}""",
}


def test_every_spelling_of_a_mode():
    program = jit.compile(ALIASES + "".join(wrapped(body, f"f{n}") for n, body in enumerate(MODES)))
    assert [program[f"f{n}"](X, Y).tolist() for n in range(len(MODES))] == [[2, 3]] * len(MODES)


def test_every_spelling_of_a_branch():
    program = jit.compile("".join(wrapped(body, f"f{c}", f", %c: tensor<{c}>") for c, body in BRANCHES.items()))
    for rank, name in enumerate(BRANCHES):
        assert [program[f"f{name}"](-Y, Y, np.full([1] * rank, c))[0] for c in (True, False)] == [-2, 2]


@pytest.mark.parametrize("body", [*MODES, *BRANCHES.values()])
def test_what_follows_keeps_its_place(body):
    condition = next((name for name, branch in BRANCHES.items() if branch == body), "i1")
    source = ALIASES + wrapped(f"{body} %z = tosa.abs %r : ({T}) -> {T}", more=f", %c: tensor<{condition}>")

    def place(word):
        lines = source[: source.index(word)].split("\n")
        return f"{len(lines)}:{len(lines[-1]) + 1}"

    module, _ = read(source)
    *_, last, _ = module.body.operations[0].regions[0].blocks[0].operations
    assert str(last.location) == f'loc("-":{place("tosa.abs")})'
    with pytest.raises(jit.CompileError, match=f"^<source>:{place('%r : (')}: .*undeclared"):
        jit.compile(source.replace("%r : (", "%q : ("))


def test_strings_comments_and_other_attributes_stay():
    words = "tosa.maximum %x {nan_mode = IGNORE} #tosa.nan_mode<IGNORE>"
    body = f"""// tosa.maximum %x {{ "
      %m = tosa.maximum %x, %y {{note = "{words}", nan_mode = IGNORE}} {SIGNATURE} loc("{words}")
      %r = arith.addf %m, %m {{nan_mode = "IGNORE", mode = "BILINEAR"}} : {T}"""
    module, _ = read(wrapped(body))
    first, second, _ = module.body.operations[0].regions[0].blocks[0].operations
    assert (first.attributes["note"].value, str(first.location)) == (words, f'loc("{words}")')
    assert [second.attributes[name].value for name in ("nan_mode", "mode")] == ["IGNORE", "BILINEAR"]


def test_what_later_tools_write():
    mask = sample("i1", 3, 37)
    source = f"""module attributes {{tosa.target_env = #tosa.target_env<specification_version = "1.0", level = none,
        profiles = [pro_int], extensions = [variable]>}} {{
      "tosa.variable"() <{{name = "old", type = i8, var_shape = dense<1> : tensor<1xindex>}}> : () -> ()
      "tosa.variable"() <{{sym_name = "new", type = i8, var_shape = dense<1> : tensor<1xindex>}}> : () -> ()
      func.func @f(%x: tensor<1xi8>) -> (tensor<3x37xi1>, tensor<1xf32>, tensor<1xf32>) {{
        %mask = "tosa.const"() <{{values = dense<"0x{mask.tobytes().hex()}"> : tensor<3x37xi1>}}>
          : () -> tensor<3x37xi1>
        tosa.variable_write @new, %x : tensor<1xi8>
        %y = tosa.variable_read @new : tensor<1xi8>
        %a = "tosa.cast"(%y) <{{input_unsigned = false}}> : (tensor<1xi8>) -> tensor<1xf32>
        %b = "tosa.cast"(%y) <{{input_unsigned = true}}> : (tensor<1xi8>) -> tensor<1xf32>
        return %mask, %a, %b : tensor<3x37xi1>, tensor<1xf32>, tensor<1xf32>
      }} }}"""
    assert [each.tolist() for each in jit.compile(source).f(np.int8([-56]))] == [mask.tolist(), [-56], [200]]


def test_a_zero_point_whose_data_was_left_out():
    body = f"""%zero = "tosa.const"() {{values = dense_resource<__elided__> : tensor<1xf32>}} : () -> tensor<1xf32>
      %r = tosa.negate %x, %zero, %zero : ({T}, tensor<1xf32>, tensor<1xf32>) -> {T}"""
    with pytest.raises(jit.CompileError, match=r"^<source>:1:\d+: .*data"):
        jit.compile(wrapped(body))


def test_a_file_from_windows(tmp_path):
    text = "// café\n" + wrapped(
        f"\n{MODES[3]}\n{BRANCHES['1x1xi1'].replace('%r', '%s')}\n", more=", %c: tensor<1x1xi1>"
    )
    path = tmp_path / "model.mlir"
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    for source in (path, path.read_bytes().decode()):
        assert jit.compile(source).f(X, Y, np.array([[True]])).tolist() == [2, 3]


def test_a_module_is_left_unchanged():
    with ir.Context(), ir.Location.unknown():
        constants = "%one = arith.constant 1 : i32\n%two = arith.addi %one, %one : i32\n"
        module = ir.Module.parse(constants + wrapped(f"%r = tosa.add %x, %y {SIGNATURE}"))
        before = module.operation.get_asm(enable_debug_info=True)
        with ir.InsertionPoint(module.body):
            program = jit.compile(module)
            copy, _ = read(module)
        assert module.operation.get_asm(enable_debug_info=True) == before
        assert [len(list(each.body.operations[0].result.uses)) for each in (module, copy)] == [2, 2]
    assert program.f(Y, Y).tolist() == [4, 6]
