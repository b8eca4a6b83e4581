"""The part that runs on the machine's own Python: check the request, lock, get the tools, hand over."""

import os
import sys

from feedstock import configs, options, tools
from feedstock.cache import ROOT, Cache
from feedstock.errors import Failure, reporting


def _launch() -> int:
    chosen = options.parse(sys.argv[1:])
    config = configs.choose(ROOT, chosen.config, chosen.filter)
    config.pythons(chosen.python)
    if chosen.source and not chosen.source.exists():
        raise Failure(f"--source {chosen.source} does not exist. Give a tarball or an llvm-project checkout.")
    if (chosen.test or chosen.benchmark) and config.platform != configs.native_platform():
        raise Failure(f"packages for {config.platform} cannot run on this machine. Build them without that option.")

    cache = Cache.locate()
    with cache.lock() as lock:
        os.environ["RATTLER_CACHE_DIR"] = str(cache.downloads)
        prefix = tools.ensure(cache, tools.CHECK if chosen.test or chosen.lint else tools.BUILD)
        os.environ.pop("PYTHONHOME", None)
        os.environ.update(
            PATH=f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            PYTHONPATH=str(ROOT),
            PYTHONNOUSERSITE="1",
        )
        os.set_inheritable(lock, True)
        python = str(prefix / "bin/python")
        os.execv(python, [python, "-P", "-u", "-m", "feedstock.main", *sys.argv[1:]])


def main() -> int:
    return reporting(_launch)
