"""The part that runs on the machine's own Python: check the request, lock, get the tools, hand over."""

import os
import sys
import tempfile
from pathlib import Path

from feedstock import configs, options, tools
from feedstock.cache import CHANNEL, DEV, ROOT, WHEELHOUSE, Cache
from feedstock.errors import Failure, reporting
from feedstock.wheels import request


def require_writable(channel: Path) -> None:
    """The channel is replaced by renaming a folder beside it, an hour from now."""
    channel = channel.resolve()
    if channel.exists() and not channel.is_dir():
        raise Failure(f"{channel} is in the way of the channel's folder. Move it.")
    for folder in (channel.parent, *(path for path in (channel, *channel.glob("*")) if path.is_dir())):
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise Failure(
                f"the packages cannot be written to {folder}: {error.strerror}. "
                "Make it writable, or build from a copy of the checkout."
            ) from None


def require_replaceable(prefix: Path) -> None:
    """A folder of the user's must not be mistaken for our environment."""
    ours = (prefix / "conda-meta").is_dir() or (prefix.is_dir() and not any(prefix.iterdir()))
    if (prefix.exists() or prefix.is_symlink()) and not ours:
        raise Failure(f"{prefix} is in the way of the development environment. Move it.")


def _launch() -> int:
    chosen = options.parse(sys.argv[1:])
    config = configs.choose(ROOT, chosen.config, chosen.filter)
    config.pythons(chosen.python)
    if chosen.source and not chosen.source.exists():
        raise Failure(f"--source {chosen.source} does not exist. Give a tarball or an llvm-project checkout.")
    if not (chosen.lint or chosen.debug):
        require_writable(CHANNEL)
    if chosen.dev:
        require_replaceable(DEV)
    if request.wanted(chosen, config):
        request.require_writable(WHEELHOUSE)
    arguments = [*request.more_pythons(chosen, config), *sys.argv[1:]]

    cache = Cache.locate()
    with cache.lock():
        os.environ["RATTLER_CACHE_DIR"] = str(cache.downloads)
        prefix = tools.ensure(cache, tools.CHECK if chosen.test or chosen.lint else tools.BUILD)
        for name in [name for name in os.environ if name.startswith(("PYTHON", "MLIR_TEST_"))]:
            del os.environ[name]
        os.environ.update(
            PATH=f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            PYTHONPATH=str(ROOT),
            PYTHONNOUSERSITE="1",
            MLIR_TEST_PYTHON=sys.executable,
        )
        python = str(prefix / "bin/python")
        os.execv(python, [python, "-P", "-u", "-m", "feedstock.main", *arguments])


def main() -> int:
    return reporting(_launch)
