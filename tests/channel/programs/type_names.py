"""type_names.py OURS STOCK: compare the type names in our libMLIR (Clang's) with those in a GCC build."""

import ctypes
import re
import sys
from pathlib import Path


class StringRef(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


register = ctypes.CDLL(sys.argv[1])._ZN4mlir6detail22FallbackTypeIDResolver22registerImplicitTypeIDEN4llvm9StringRefE
register.restype = ctypes.c_void_p


def identities(library):
    names = set(re.findall(rb"DesiredTypeName = ([^\0]*)\]\0", Path(library).read_bytes()))
    # No consumer can name a type in an anonymous namespace, and a pattern's name is only a label for debugging.
    names = {name for name in names if not re.search(rb"anonymous|Pattern$|::Downscale", name)}
    found = {register(StringRef(name, len(name))): name for name in names}
    assert len(found) == len(names), f"different types in {library} share an identity"
    return found


clang, gcc = map(identities, sys.argv[1:])
print(len(clang), "names")
assert len(clang) > 1500
assert not (unmatched := sorted(name for identity, name in clang.items() if identity not in gcc)), unmatched
