"""Bring rattler-build's output folder up to date with the recipe, and test what is in it."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from feedstock import channel
from feedstock.cache import Cache
from feedstock.configs import Config, native_platform
from feedstock.progress import Progress
from feedstock.recipe import Recipe
from feedstock.source import Source

_PLAIN = ("--log-style", "plain", "--color", "never", "--channel", "conda-forge")
_GIGABYTES = 10


@dataclass(frozen=True)
class Build:
    recipe: Recipe
    config: Config
    pythons: Mapping[str, str]
    source: Source
    cache: Cache
    progress: Progress

    def environment(self) -> dict[str, str]:
        # The staging cache does not see the variant keys that only the compile uses.
        inputs = self.recipe.compile_digest().encode() + self.config.file.read_bytes()
        return {
            "MLIR_SOURCE_URL": self.source.file.as_uri(),
            "MLIR_SOURCE_SHA256": self.source.sha256,
            "MLIR_BUILD_CACHE": str(self.cache.compile),
            "MLIR_INPUTS_DIGEST": hashlib.sha256(inputs).hexdigest(),
        }

    def arguments(self, recipe: Path) -> list[str | Path]:
        variants = yaml.safe_load(self.config.file.read_text())
        variants["python"] = list(self.pythons.values())
        variants.pop("channel_sources", None)
        file = self.cache.root / "variants.yaml"
        file.write_text(yaml.safe_dump(variants))
        return [
            *("--recipe", recipe / "recipe.yaml", "--output-dir", self.cache.output),
            *("--variant-config", file, "--ignore-recipe-variants", "--target-platform", self.config.platform),
            *_PLAIN,
        ]

    def _packages(self) -> list[Path]:
        return channel.packages(self.cache.output, (self.config.platform, "noarch"))

    def run(self) -> list[Path]:
        """The tested packages of this recipe and source, for these Pythons and any built earlier."""
        environment = self.environment()
        wanted = {"compile": environment, "recipe": self.recipe.digest()}
        record = self.cache.output / "state.json"
        try:
            state = json.loads(record.read_text())
        except (FileNotFoundError, ValueError):
            state = {}

        def save() -> None:
            record.with_suffix(".new").write_text(json.dumps(state))
            record.with_suffix(".new").replace(record)

        if state.get("inputs") != wanted:
            record.unlink(missing_ok=True)
            for folder in {package.parent for package in channel.packages(self.cache.output)}:
                shutil.rmtree(folder)
            if state.get("inputs", {}).get("compile") != environment:
                shutil.rmtree(self.cache.output / "build_cache", ignore_errors=True)
            self.cache.output.mkdir(parents=True, exist_ok=True)
            state = {"inputs": wanted, "pythons": [], "tested": []}
            save()

        present = {package.name for package in self._packages() if zipfile.is_zipfile(package)}
        if not (set(self.pythons) <= set(state["pythons"]) and set(state["tested"]) <= present):
            state["tested"] = [name for name in state["tested"] if name in present]
            state["pythons"] = []
            save()
            self._package(environment)
            state["pythons"] = sorted({*self.pythons, *channel.pythons(self._packages())})
            save()

        for package in self._packages():
            if package.name not in state["tested"]:
                self._test(package)
                state["tested"].append(package.name)
                save()
        return self._packages()

    def _package(self, environment: Mapping[str, str]) -> None:
        self.cache.require_space(_GIGABYTES)
        self.progress.say(f"Building for {self.config.platform}, Python {', '.join(self.pythons)}")
        # What an interrupted run may have left: half an archive, a work folder, a stale index.
        for package in self._packages():
            if not zipfile.is_zipfile(package):
                package.unlink()
        shutil.rmtree(self.cache.output / "bld", ignore_errors=True)
        channel.index(self.cache.output, self.config.platform)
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
        if self.config.platform != native_platform():
            self.progress.say(f"Not testing {package.stem}: it cannot run on this machine")
            return
        self.progress.say(f"Testing {package.stem}")
        self.progress.run(
            [
                *("rattler-build", "test", "--package-file", package, "--channel", self.cache.output.as_uri()),
                *("--output-dir", self.cache.root / "testing", *_PLAIN),
            ],
            {},
            f"the tests of {package.stem} failed",
        )
        shutil.rmtree(self.cache.root / "testing", ignore_errors=True)
