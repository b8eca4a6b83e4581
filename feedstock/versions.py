"""The versions in conda_build_config.yaml. As a program, prints the tag of each.

The workflows read them on a Python that has no YAML parser, so each list must have one item to a line.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from feedstock.errors import Failure, reporting

FILE = "conda_build_config.yaml"
KEYS = ("mlir_version", "package_build_number", "source_sha256", "source_debian_sha256")
_ITEM = r"""^ *- +["']?([^\s"']+)"""


class Entry(NamedTuple):
    """One major version's item of each of `KEYS`."""

    version: str
    build_number: str
    upstream_sha256: str
    debian_sha256: str


def _list(key: str) -> re.Pattern[str]:
    return re.compile(rf"^{key}: *(?:#.*)?\n(?: *(?:[-#].*)?(?:\n|\Z))*", re.MULTILINE)


def read(recipe: Path) -> list[Entry]:
    """The default comes first."""
    text = (recipe / FILE).read_text(encoding="utf-8-sig")
    columns = [re.findall(_ITEM, "".join(_list(key).findall(text)), re.MULTILINE) for key in KEYS]
    if not columns[0] or len(set(map(len, columns))) > 1:
        raise Failure(f"in {recipe / FILE}, each of {', '.join(KEYS)} needs a line `- VALUE` for every version.")
    return [Entry(*row) for row in zip(*columns, strict=True)]


def others(file: Path) -> str:
    """The text of a variant file, without what tells one version or build from another."""
    text = file.read_text(encoding="utf-8-sig")
    for key in (*KEYS, "mlir_build"):
        text = _list(key).sub("", text)
    return text


def _print_tags() -> int:
    for entry in read(Path(__file__).resolve().parent.parent / "recipe"):
        print(f"v{entry.version}-{entry.build_number}")
    return 0


if __name__ == "__main__":
    sys.exit(reporting(_print_tags))
