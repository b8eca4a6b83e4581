from ._mlir.ir import _OperationBase

class TransformOptions:
    expensive_checks: bool
    enforce_single_top_level_transform_op: bool
    def __init__(self) -> None: ...

def apply_named_sequence(
    payload_root: _OperationBase,
    transform_root: _OperationBase,
    transform_module: _OperationBase,
    transform_options: TransformOptions = ...,
) -> None: ...
def copy_symbols_and_merge_into(target: _OperationBase, other: _OperationBase) -> None: ...
