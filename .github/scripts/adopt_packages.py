"""In a channel's archive, put the packages of a published archive in the place of those with the same names."""

import argparse
import json
import re
import shutil
import tarfile
import tempfile
from pathlib import Path


def adopt(ours: Path, theirs: Path, pattern: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for side, archive in (("ours", ours), ("theirs", theirs)):
            with tarfile.open(archive) as opened:
                opened.extractall(Path(scratch, side), filter="data")
        channel, published = (Path(scratch, side, ours.stem) for side in ("ours", "theirs"))
        for old in published.glob("*/repodata.json"):
            new = channel / old.relative_to(published)
            index = json.loads(new.read_bytes())
            for name, row in json.loads(old.read_bytes())["packages.conda"].items():
                if name in index["packages.conda"] and re.match(pattern, name):
                    shutil.copyfile(old.with_name(name), new.with_name(name))
                    index["packages.conda"][name] = row
            new.write_text(json.dumps(index))
        with tarfile.open(ours, "w") as result:
            result.add(channel, channel.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path)
    parser.add_argument("theirs", type=Path)
    parser.add_argument("pattern", help="a regular expression for the start of the names to adopt")
    adopt(**vars(parser.parse_args()))
