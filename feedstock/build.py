"""Bring rattler-build's output folder up to date with the recipe, and test what is in it."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from feedstock import channel, children, outputs, versions
from feedstock.cache import Cache
from feedstock.configs import Config
from feedstock.errors import Failure
from feedstock.progress import Progress
from feedstock.recipe import Recipe
from feedstock.source import Source
from feedstock.state import State

_PLAIN = ("--log-style", "plain", "--color", "never", "--channel", "conda-forge")


@dataclass(frozen=True)
class Build:
    recipe: Recipe
    config: Config
    pythons: Mapping[str, str]
    source: Source
    cache: Cache
    progress: Progress
    gigabytes: int = 10
    """The free space that packaging needs."""

    def environment(self) -> dict[str, str]:
        # The staging cache does not see the variant keys that only the compile uses.
        inputs = (self.recipe.compile_digest() + versions.others(self.config.file)).encode()
        return {
            "MLIR_SOURCE_URL": self.source.file.as_uri(),
            "MLIR_SOURCE_SHA256": self.source.sha256,
            "MLIR_NOTICES": str(self.source.notices),
            "MLIR_BUILD_CACHE": str(self.cache.compile),
            "MLIR_INPUTS_DIGEST": hashlib.sha256(inputs).hexdigest(),
        }

    def arguments(self, recipe: Path, pythons: Mapping[str, str] | None = None) -> list[str | Path]:
        variants = yaml.safe_load(self.config.file.read_text())
        variants["python"] = list((pythons or self.pythons).values())
        variants.update(self.recipe.variant_keys)
        variants.pop("channel_sources", None)
        file = self.cache.output.with_name("variants.yaml")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(yaml.safe_dump(variants))
        return [
            *("--recipe", recipe / "recipe.yaml", "--output-dir", self.cache.output),
            *("--variant-config", file, "--ignore-recipe-variants", "--target-platform", self.config.platform),
            *_PLAIN,
        ]

    def render(self, pythons: Mapping[str, str] | None = None) -> list[dict[str, Any]]:
        """rattler-build's description of each package."""
        command = ["rattler-build", "build", *self.arguments(self.recipe.folder, pythons), "--render-only"]
        done = children.capture(command, self.environment())
        if done.returncode:
            raise Failure(f"could not render the recipe.\n{done.stderr.strip()}")
        return list(json.loads(done.stdout))

    def run(self) -> list[Path]:
        """The tested packages of this recipe and source, for these Pythons and any built earlier."""
        output, environment = self.cache.output, self.environment()
        plan = outputs.plan(self.render(self.config.pythons(["all"])), self.recipe.files(), environment)
        state = State.load(output)

        current = {
            package
            for package in plan
            if state.keys.get(package.name) == package.key and zipfile.is_zipfile(output / package.path)
        }
        missing = set(plan) - current
        chosen = {None, *self.pythons.values()}
        # An earlier run's Python is kept whole or not at all.
        dropped = {package.python for package in missing} - chosen
        wanted = [package for package in plan if package.python not in dropped]
        kept = current.intersection(wanted)

        for file in set(channel.packages(output)) - {output / package.path for package in kept}:
            file.unlink()
        for package in set(wanted) - kept:
            # rattler records a new checksum before it unpacks, so an interruption would leave the old files as current.
            shutil.rmtree(self.cache.downloads / "pkgs" / package.path.stem, ignore_errors=True)
        if state.compile != environment:
            shutil.rmtree(output / "build_cache", ignore_errors=True)
        tested = [package.name for package in wanted if package in kept and package.name in state.tested]
        state = State(environment, {package.name: package.key for package in wanted}, tested)
        shared = {self.cache.shared / package.key: output / package.path for package in wanted if package.shared}
        for stored, file in shared.items():
            if zipfile.is_zipfile(stored) and not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(stored, file)
        channel.index(output, self.config.platform)
        state.save(output)

        if not all((output / package.path).exists() for package in wanted):
            self._package(environment)
        self._share(shared)
        files = sorted(output / package.path for package in wanted)
        for file in files:
            if file.name not in state.tested:
                self._test(file)
                state.tested.append(file.name)
                state.save(output)
        return files

    def _share(self, files: Mapping[Path, Path]) -> None:
        """The other variants then take these very bytes, so that one name has one content."""
        self.cache.shared.mkdir(exist_ok=True)
        for stored, file in files.items():
            shutil.copyfile(file, stored)
        for old in set(self.cache.shared.iterdir()) - files.keys():
            old.unlink()

    def _package(self, environment: Mapping[str, str]) -> None:
        self.cache.require_space(self.gigabytes)
        self.progress.say(f"Building for {self.config.platform}, Python {', '.join(self.pythons)}")
        # An interrupted run leaves its work folder.
        shutil.rmtree(self.cache.output / "bld", ignore_errors=True)
        self.progress.run(
            [
                *("rattler-build", "build", *self.arguments(self.recipe.folder)),
                *("--no-build-id", "--skip-existing=local", "--package-format", "conda:12"),
                # Tests need siblings that are built later, so they all run afterwards.
                *("--test", "skip"),
            ],
            environment,
            "the build failed",
        )

    def _test(self, package: Path) -> None:
        self.progress.say(f"Testing {package.stem}")
        self.progress.run(
            [
                *("rattler-build", "test", "--package-file", package, "--channel", self.cache.output.as_uri()),
                *("--output-dir", self.cache.testing, *_PLAIN),
            ],
            # The CUDA runtime's package asks for a driver. Its tests skip what needs one.
            {"CONDA_OVERRIDE_CUDA": "12"},
            f"the tests of {package.stem} failed",
        )
        shutil.rmtree(self.cache.testing, ignore_errors=True)
