"""Tell Linux's perf the names of compiled functions, in the file where it looks for those of any JIT."""

import os
import sys
import warnings
from collections.abc import Mapping, Sequence

from ..backend.entries import ATTACH
from .objects import Linked


def is_wanted() -> bool:
    """`perf record` sets the first variable for the command that it runs. The others are Python's own switches."""
    switches = os.environ.get("PERF_BUILDID_DIR"), os.environ.get("PYTHONPERFSUPPORT", "").strip("0")
    return sys.platform == "linux" and (any(switches) or "perf" in sys._xoptions)


def _title(name: str, layers: Mapping[str, Sequence[str]]) -> str:
    # A shared loop's wrappers have its name, and a suffix.
    served = layers.get(name.removesuffix(".range").removesuffix(".wrapper"), ())
    more = f" and {len(served) - 1} more" * (len(served) > 1)
    return " ".join((f"mlir:{served[0]}{more} [{name}]" if served else f"mlir:{name}").split())


def announce(linked: Linked, layers: Mapping[str, Sequence[str]]) -> None:
    # All of a program's code is in one section.
    anchor = next(symbol for symbol in linked.symbols if symbol.name == ATTACH)
    base = linked.address(ATTACH) - anchor.offset
    functions = [symbol for symbol in linked.symbols if symbol.section == anchor.section and symbol.size]
    text = "".join(f"{base + each.offset:x} {each.size:x} {_title(each.name, layers)}\n" for each in functions)
    path = f"/tmp/perf-{os.getpid()}.map"
    try:
        # Anyone can guess this name, and put a link or a file of their own there.
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK
        with open(os.open(path, flags, 0o600), "wb") as stream:
            if os.fstat(stream.fileno()).st_uid != os.geteuid():
                raise PermissionError("it belongs to another user")
            stream.write(text.encode())
    except OSError as error:
        warnings.warn(f"perf will not name the compiled functions: {path}: {error}", RuntimeWarning, stacklevel=2)
