from ._mlir.ir import Context, Module, Type, _OperationBase

class BoolType(Type):
    @staticmethod
    def isinstance(other_type: Type) -> bool: ...
    @classmethod
    def get(cls, context: Context | None = None) -> Type: ...

class BitVectorType(Type):
    @staticmethod
    def isinstance(other_type: Type) -> bool: ...
    @classmethod
    def get(cls, width: int, context: Context | None = None) -> Type: ...

def export_smtlib(
    module: _OperationBase | Module, inline_single_use_values: bool = False, indent_let_body: bool = False
) -> str: ...
