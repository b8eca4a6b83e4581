import enum
from collections.abc import Sequence

from typing_extensions import Self

from ._mlir.ir import AffineMap, Attribute, Context

class LevelFormat(enum.IntFlag):
    dense = 0x10000
    compressed = 0x40000
    singleton = 0x80000
    loose_compressed = 0x100000
    n_out_of_m = 0x200000

class LevelProperty(enum.Enum):
    non_unique = 1
    non_ordered = 2
    soa = 4

class EncodingAttr(Attribute):
    @staticmethod
    def isinstance(other_attribute: Attribute) -> bool: ...
    @classmethod
    def get(
        cls,
        lvl_types: Sequence[int],
        dim_to_lvl: AffineMap | None,
        lvl_to_dim: AffineMap | None,
        pos_width: int,
        crd_width: int,
        explicit_val: Attribute | None = None,
        implicit_val: Attribute | None = None,
        context: Context | None = None,
    ) -> Self: ...
    @classmethod
    def build_level_type(
        cls, lvl_fmt: LevelFormat, properties: Sequence[LevelProperty] = [], n: int = 0, m: int = 0
    ) -> int: ...
    @property
    def lvl_types(self) -> list[int]: ...
    @property
    def dim_to_lvl(self) -> AffineMap | None: ...
    @property
    def lvl_to_dim(self) -> AffineMap | None: ...
    @property
    def pos_width(self) -> int: ...
    @property
    def crd_width(self) -> int: ...
    @property
    def explicit_val(self) -> Attribute | None: ...
    @property
    def implicit_val(self) -> Attribute | None: ...
    @property
    def structured_n(self) -> int: ...
    @property
    def structured_m(self) -> int: ...
    @property
    def lvl_formats_enum(self) -> list[LevelFormat]: ...
