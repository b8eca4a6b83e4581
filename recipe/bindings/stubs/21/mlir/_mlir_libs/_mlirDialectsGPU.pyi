from typing_extensions import Self

from ._mlir.ir import Attribute, Context, DictAttr, Type

class AsyncTokenType(Type):
    @staticmethod
    def isinstance(other_type: Type) -> bool: ...
    @classmethod
    def get(cls, ctx: Context | None = None) -> Self: ...

class ObjectAttr(Attribute):
    @staticmethod
    def isinstance(other_attribute: Attribute) -> bool: ...
    @classmethod
    def get(
        cls,
        target: Attribute,
        format: int,
        object: bytes,
        properties: Attribute | None = None,
        kernels: Attribute | None = None,
    ) -> Self: ...
    @property
    def target(self) -> Attribute: ...
    @property
    def format(self) -> int: ...
    @property
    def object(self) -> bytes: ...
    @property
    def properties(self) -> DictAttr | None: ...
    @property
    def kernels(self) -> Attribute | None: ...
