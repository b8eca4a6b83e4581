"""Fixed-point arithmetic. Every Context made after this import knows the dialect."""

from mlir._mlir_libs import get_dialect_registry
from mlir._mlir_libs._fixed import number_type, register_dialect, square
from mlir.dialects._fixed_ops_gen import FromFloatOp, MulOp, ToFloatOp, from_float, mul, to_float

__all__ = ["FromFloatOp", "MulOp", "ToFloatOp", "from_float", "mul", "number_type", "square", "to_float"]

register_dialect(get_dialect_registry())
