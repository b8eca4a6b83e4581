"""The part that runs on the tools' Python, with the lock held."""

import os
import sys

from feedstock import channel, checks, children, configs, debug, options, source, summary, testing
from feedstock.build import Build
from feedstock.cache import CHANNEL, DEV, ROOT, WHEELHOUSE, Cache
from feedstock.errors import reporting
from feedstock.progress import Progress
from feedstock.recipe import Recipe
from feedstock.site import folder as site
from feedstock.site.inputs import Inputs
from feedstock.wheels import catalogue, request, wheelhouse
from feedstock.wheels.make import Maker
from feedstock.workbench import Workbench


def _main() -> int:
    chosen = options.parse(sys.argv[1:])
    config = configs.choose(ROOT, chosen.config, chosen.filter)
    recipe = Recipe(ROOT / "recipe", chosen.assertions, chosen.mlir)
    cache = Cache.locate(recipe.variant)
    progress = Progress(cache.log)
    if chosen.site:
        site.load(chosen.site)
    testing.require_space(chosen, cache)
    if chosen.lint or chosen.test:
        checks.lint(progress)
    if chosen.lint:
        return testing.without_build(chosen, cache, progress)

    progress.say(f"Getting the source of LLVM {recipe.version}")
    tarball = source.obtain(recipe, chosen.source, cache.sources)
    build = Build(recipe, config, config.pythons(chosen.python), tarball, cache, progress)
    if chosen.debug:
        print(debug.set_up(build, chosen.output_id))
        return 0

    packages = build.run()
    outdated = channel.publish(packages, CHANNEL, config.platform)
    progress.say(f"Indexed {CHANNEL}")
    address = channel.address(CHANNEL, cache.channels)
    print(summary.describe(packages, outdated, address, recipe.specs))
    wheels = []
    if request.wanted(chosen, config):
        wheels = Maker(recipe, config.platform, cache, progress).run(packages)
        outdated = wheelhouse.publish(wheels, WHEELHOUSE)
        progress.say(f"Filled {WHEELHOUSE}")
        print(wheelhouse.describe(wheels, outdated, WHEELHOUSE, catalogue.version(recipe)))
    if chosen.site:
        print(site.publish(chosen.site, CHANNEL, WHEELHOUSE, [*packages, *wheels], Inputs.read(ROOT, recipe.major)))

    if chosen.benchmark:
        return children.call([sys.executable, "-m", "benchmarks"], {"MLIR_TEST_MAJOR": recipe.major}, cwd=ROOT)
    bench = Workbench(recipe, config.platform, max(build.pythons), address, packages)
    if chosen.test:
        return testing.with_build(chosen, bench, tarball.file, cache, progress)
    if chosen.dev:
        bench.editable(DEV)
        progress.say(f"Made {DEV}, with MLIR {recipe.version}")
        print("\nAfter an edit, test with\n  .dev/bin/pytest recipe/jit -k NAME")
    return 0


if __name__ == "__main__":
    status = reporting(_main)
    sys.stdout.flush()
    # py-rattler's worker threads can crash an interpreter that is shutting down.
    os._exit(status)
