"""The part that runs on the tools' Python, with the lock held."""

import os
import signal
import subprocess
import sys

from feedstock import channel, checks, configs, debug, options, source, summary
from feedstock.build import Build
from feedstock.cache import ROOT, Cache
from feedstock.errors import reporting
from feedstock.progress import Progress
from feedstock.recipe import Recipe


def _main() -> int:
    chosen = options.parse(sys.argv[1:])
    config = configs.choose(ROOT, chosen.config, chosen.filter)
    cache, recipe = Cache.locate(), Recipe(ROOT / "recipe")
    progress = Progress(cache.log)
    if chosen.lint or chosen.test:
        checks.lint(progress)
    if chosen.lint:
        return checks.test("tests/driver", "tests/feedstock")

    progress.say(f"Getting the source of LLVM {recipe.version}")
    tarball = source.obtain(recipe, chosen.source, cache.sources)
    build = Build(recipe, config, config.pythons(chosen.python), tarball, cache, progress)
    if chosen.debug:
        print(debug.set_up(build, chosen.output_id))
        return 0

    packages = build.run()
    target = ROOT / "build_artifacts"
    outdated = channel.publish(packages, target, config.platform)
    progress.say(f"Indexed {target}")
    print(summary.describe(packages, outdated, channel.address(target, cache.channels)))

    if chosen.benchmark:
        return subprocess.run([sys.executable, "-m", "benchmarks"], cwd=ROOT, check=False).returncode
    if chosen.test:
        return checks.test(*(["--all"] if chosen.all else []), MLIR_TEST_SOURCE=str(tarball.file))
    return 0


if __name__ == "__main__":
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    status = reporting(_main)
    sys.stdout.flush()
    # py-rattler's worker threads can crash an interpreter that is shutting down.
    os._exit(status)
