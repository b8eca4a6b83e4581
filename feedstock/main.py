"""The part that runs on the tools' Python, with the lock held."""

import os
import sys

from feedstock import channel, checks, children, configs, debug, options, source, summary
from feedstock.build import Build
from feedstock.cache import CHANNEL, ROOT, WHEELHOUSE, Cache
from feedstock.errors import reporting
from feedstock.progress import Progress
from feedstock.recipe import Recipe
from feedstock.wheels import catalogue, request, wheelhouse
from feedstock.wheels.make import Maker


def _main() -> int:
    chosen = options.parse(sys.argv[1:])
    config = configs.choose(ROOT, chosen.config, chosen.filter)
    recipe = Recipe(ROOT / "recipe", chosen.assertions, chosen.mlir)
    cache = Cache.locate(recipe.variant)
    progress = Progress(cache.log)
    if chosen.lint or chosen.test:
        checks.lint(progress)
    if chosen.lint:
        return checks.test(*checks.WITHOUT_BUILD)

    progress.say(f"Getting the source of LLVM {recipe.version}")
    tarball = source.obtain(recipe, chosen.source, cache.sources)
    build = Build(recipe, config, config.pythons(chosen.python), tarball, cache, progress)
    if chosen.debug:
        print(debug.set_up(build, chosen.output_id))
        return 0

    packages = build.run()
    outdated = channel.publish(packages, CHANNEL, config.platform)
    progress.say(f"Indexed {CHANNEL}")
    print(summary.describe(packages, outdated, channel.address(CHANNEL, cache.channels), recipe.specs))
    if request.wanted(chosen, config):
        wheels = Maker(recipe, config.platform, cache, progress).run(packages)
        outdated = wheelhouse.publish(wheels, WHEELHOUSE)
        progress.say(f"Filled {WHEELHOUSE}")
        print(wheelhouse.describe(wheels, outdated, WHEELHOUSE, catalogue.version(recipe)))

    if chosen.benchmark:
        return children.call([sys.executable, "-m", "benchmarks"], {"MLIR_TEST_MAJOR": recipe.major}, cwd=ROOT)
    if chosen.test:
        slow = ["--all"] if chosen.all else []
        variant = {"MLIR_TEST_MAJOR": recipe.major, "MLIR_TEST_BUILD": recipe.kind}
        return checks.test(*slow, MLIR_TEST_SOURCE=str(tarball.file), **variant)
    return 0


if __name__ == "__main__":
    status = reporting(_main)
    sys.stdout.flush()
    # py-rattler's worker threads can crash an interpreter that is shutting down.
    os._exit(status)
