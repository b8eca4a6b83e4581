from typing_extensions import Self

from ._mlir.ir import Context, Type

class TensorMapDescriptorType(Type):
    @staticmethod
    def isinstance(other_type: Type) -> bool: ...
    @classmethod
    def get(
        cls, tensor_type: Type, swizzle: int, l2promo: int, oob_fill: int, interleave: int, ctx: Context | None = None
    ) -> Self: ...
