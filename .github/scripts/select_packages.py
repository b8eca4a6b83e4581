"""Copy a channel without the packages of some versions of MLIR, or of the assertions build."""

import argparse
import json
import re
import shutil
from collections.abc import Collection
from pathlib import Path


def select(channel: Path, copy: Path, versions: Collection[str], assertions: bool) -> None:
    def unwanted(name: str) -> bool:
        # mlir-linkcheck has a version of its own, and then MLIR's.
        majors = re.findall(r"(?<=[-_])(\d+)\.\d+\.\d+(?=[-_])", name) if name.endswith(".conda") else []
        return bool(majors) and (majors[-1] in versions or (assertions and "assertions_" in name))

    shutil.copytree(channel, copy, ignore=lambda _, names: list(filter(unwanted, names)))
    for file in copy.glob("*/repodata.json"):
        index = json.loads(file.read_bytes())
        index["packages.conda"] = {name: row for name, row in index["packages.conda"].items() if not unwanted(name)}
        file.write_text(json.dumps(index))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("channel", type=Path)
    parser.add_argument("copy", type=Path)
    parser.add_argument("--without", dest="versions", nargs="*", default=[], metavar="MAJOR")
    parser.add_argument("--without-assertions", dest="assertions", action="store_true")
    select(**vars(parser.parse_args()))
