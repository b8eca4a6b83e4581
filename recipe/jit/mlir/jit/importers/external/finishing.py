"""From an importer's dialect to text in upstream's dialects alone."""

import re
from collections.abc import Callable, Mapping

from torch_mlir import ir

from . import loops, numerics, views
from .editing import find, refusal, replace, run

FROM_PYTORCH = "func.func(torch-match-quantized-custom-ops), torchdynamo-export-to-torch-backend-pipeline"
_FOREIGN = ("torch", "tm_tensor.", "stablehlo.", "chlo.", "vhlo.")


def _retype(function: ir.Operation, results: list[ir.Type]) -> None:
    arguments = list(function.regions[0].blocks[0].arguments.types)
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(arguments, results))


def _freeze(function: ir.Operation, weights: Mapping[int, str]) -> None:
    """The importer saw each weight as an argument, so that it could neither read nor copy it."""
    block = function.regions[0].blocks[0]
    for position in sorted(weights, reverse=True):
        argument = block.arguments[position]
        if list(argument.uses):
            value = ir.Attribute.parse(f"{weights[position]} : {argument.type}")
            with ir.InsertionPoint.at_block_begin(block):
                constant = ir.Operation.create("arith.constant", [argument.type], [], {"value": value})
            argument.replace_all_uses_with(constant.result)
        block.erase_argument(position)
    _retype(function, function.attributes["function_type"].value.results)


def _unsigned(types: list[ir.Type]) -> list[int]:
    return [n for n, type in enumerate(types) if re.search(r"[,x<]ui\d+>$", str(type))]


def _restore_signs(function: ir.Operation, arguments: list[int], results: list[int]) -> None:
    """The importer makes every integer signless, and callers have unsigned arrays."""

    def unsigned(type: ir.RankedTensorType) -> ir.Type:
        return ir.RankedTensorType.get(type.shape, ir.IntegerType.get_unsigned(type.element_type.width))

    if not arguments and not results:
        return
    block = function.regions[0].blocks[0]
    for argument in (block.arguments[n] for n in arguments if list(block.arguments[n].uses)):
        cast = ir.Operation.create(
            "tensor.bitcast", [argument.type], [argument], ip=ir.InsertionPoint.at_block_begin(block)
        )
        argument.replace_all_uses_except(cast.result, cast.operation)
    for n in arguments:
        block.arguments[n].set_type(unsigned(block.arguments[n].type))
    end = block.operations[len(block.operations) - 1]
    for n in results:
        value = end.operands[n]
        end.operands[n] = ir.Operation.create(
            "tensor.bitcast", [unsigned(value.type)], [value], ip=ir.InsertionPoint(end)
        ).result
    _retype(function, [value.type for value in end.operands])


def _public(module: ir.Module) -> list[ir.Operation]:
    functions = [op for op in find(module, "func.func") if len(op.regions[0].blocks)]
    return [
        op
        for op in functions
        if "sym_visibility" not in op.attributes or op.attributes["sym_visibility"].value == "public"
    ]


def _refuse_any(module: ir.Module, *prefixes: str) -> None:
    for op in find(module, *prefixes):
        name = op.attributes["name"].value if op.name == "torch.operator" else op.name
        raise refusal(op.location, f"torch-mlir cannot lower this '{name}'")


def from_onnx(module: ir.Module) -> None:
    """To the torch dialect. Most of the whole pipeline's time goes to inferring sizes, which may all be known."""
    for op in find(module, "torch.operator"):
        if "name" in op.attributes and (name := op.attributes["name"].value) in ("onnx.Expm1", "onnx.Log1p"):
            types = f"{op.operands[0].type} -> {op.result.type}"
            replace(op, f"%y = torch.aten.{name.removeprefix('onnx.').lower()} %v0 : {types}", ["%y"])
    decompose = "torch-decompose-complex-ops, canonicalize"
    run(module, f"func.func(convert-torch-onnx-to-torch, {decompose}, {decompose})")
    if re.search(
        r"[?*]|unk>|vtensor$", "".join({f"{type}\n" for op in find(module) for type in op.results.types}), re.M
    ):
        run(module, "torch-onnx-to-torch-backend-pipeline")


def from_torch(module: ir.Module) -> None:
    views.lower(module)
    numerics.negate_exactly(module)
    numerics.widen_unsigned(module)
    try:
        run(module, "symbol-dce, torch-backend-to-linalg-on-tensors-backend-pipeline")
    except ir.MLIRError as error:
        # An op that no pass knows is left as it is, and the error is about its first argument.
        if re.search(r"operation 'torch\.(constant\.|prim\.ListConstruct|vtensor\.literal)", str(error)):
            _refuse_any(module, "torch.aten.", "torch.prims.", "torch.operator")
        # The last pass only checks for a list of ops, which lacks the select that an `if` of tensors folds to.
        if "operation 'arith.select'" not in str(error):
            raise
    numerics.find_nan(module)
    numerics.keep_nan(module)


def finish(module: ir.Module, lower: Callable[[ir.Module], None], weights: Mapping[int, str]) -> str:
    """`weights` has a literal, without its type, for some arguments of the one public function."""
    types = [op.attributes["function_type"].value for op in _public(module)]
    lower(module)
    for function, type in zip(_public(module), types, strict=True):
        _restore_signs(function, [n for n in _unsigned(type.inputs) if n not in weights], _unsigned(type.results))
        _freeze(function, weights)
    loops.restate(module)
    run(module, "symbol-dce")
    _refuse_any(module, *_FOREIGN)
    return str(module.operation.get_asm(enable_debug_info=True))
