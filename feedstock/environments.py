"""Create a conda environment with py-rattler, where no conda tool is installed."""

import argparse
import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import rattler
from rattler.exceptions import SolverError

from feedstock.errors import UNSOLVABLE


def create(prefix: Path, specs: Sequence[str], channel: Path | None = None, without: Sequence[str] = ()) -> None:
    """Install `specs` from `channel`, if given, and conda-forge, with strict priority.

    The packages named in `without` are left out, though what they need is not.
    """
    channels = [channel.as_uri(), "conda-forge"] if channel else ["conda-forge"]

    async def install() -> None:
        machine = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env())
        # Only the packages follow this variable by themselves, and the indexes would go outside our cache.
        downloads = os.environ.get("RATTLER_CACHE_DIR")
        gateway = rattler.Gateway(Path(downloads, "repodata") if downloads else None)
        records = await rattler.solve(channels, specs, gateway=gateway, virtual_packages=machine)
        await rattler.install([r for r in records if r.name.normalized not in without], prefix, show_progress=False)

    asyncio.run(install())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--channel", type=Path)
    parser.add_argument("--without", action="append", default=[])
    parser.add_argument("prefix", type=Path)
    parser.add_argument("specs", nargs="+")
    status = 0
    try:
        create(**vars(parser.parse_args()))
    except SolverError as error:
        print(error, file=sys.stderr, flush=True)
        status = UNSOLVABLE
    # py-rattler's worker threads can crash an interpreter that is shutting down.
    os._exit(status)
