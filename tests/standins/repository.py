"""A checkout with the real scripts and a recipe of two versions, whose builds are tiny packages."""

import hashlib
import io
import json
import shutil
import tarfile

import pytest

from feedstock import channel
from feedstock.errors import Failure
from feedstock.release import hosting
from feedstock.release.github import GitHub
from feedstock.release.publishing import MAIN, Run
from feedstock.site import folder
from feedstock.site.inputs import Inputs
from standins import packages
from standins.github import TOKEN
from standins.variants import write_versions
from support import ROOT, run

VERSIONS = {"1": "1.2.3", "2": "2.0.0"}
RECIPE = """\
outputs:
  - package:
      name: mlir-jit
      version: "{jit}"

  - package:
      name: mlir-python
"""


def git(root, *arguments):
    return run("git", "-c", "user.name=t", "-c", "user.email=t@invalid", *arguments, cwd=root).stdout.strip()


def copy_code(root):
    for name in (".github", "feedstock"):
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))


class Repository:
    def __init__(self, root, hub):
        self.root, self.hub, self.numbers = root, hub, {"1": 7, "2": 100}
        self.channel, self.wheelhouse, self.dist = root / "build_artifacts", root / "wheelhouse", root / "dist"
        self.github = GitHub(*hub.variables.values(), TOKEN)
        copy_code(root)

    def edit(self, name, text="edited"):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)
        return self

    def build(self, content, number=None, major="1", jit="3.0.0", platform="linux-64", assertions=False):
        """Each package and wheel holds `content`, which also stands for the commit."""
        self.commit, self.major, version = content, major, VERSIONS[major]
        self.numbers[major] = number = number or self.numbers[major]
        self.edit("recipe/recipe.yaml", RECIPE.format(jit=jit))
        write_versions(self.root / "recipe", *((VERSIONS[key], n, "a", "b") for key, n in self.numbers.items()))
        for old in (self.channel, self.wheelhouse, self.dist):
            shutil.rmtree(old, ignore_errors=True)
        packages.conda(self.channel, f"noarch/mlir-jit-{jit}-py_0", content)
        for build in (f"split_{number}", *[f"assertions_{number}"] * assertions):
            packages.conda(self.channel, f"{platform}/mlir-python-{version}-{build}", content, ["mlir-jit"])
        if assertions:
            packages.conda(self.channel, f"{platform}/mlir-assertions-{version}-assertions_{number}", content)
        channel.index(self.channel, platform)
        digest = hashlib.sha256(content.encode()).hexdigest()[:12]
        packages.wheel(self.wheelhouse, "mlir_jit", f"{jit}+split.0", content, digest)
        pin = f"Requires-Dist: mlir-jit=={jit}+split.0"
        packages.wheel(self.wheelhouse, "mlir_python", f"{version}+split.{number}", content, digest, [pin])
        return self

    def script(self, name, *arguments, check=True, **variables):
        variables = {**self.hub.variables, "GH_TOKEN": TOKEN, "MLIR_MAJOR": self.major, **variables}
        return run(self.root / ".github/scripts" / name, *arguments, env=variables, check=check, cwd=self.root)

    def pack(self):
        if not self.dist.exists():
            self.script("pack.sh", self.channel, self.dist, self.wheelhouse)
        return self

    def run(self, ref=MAIN):
        tag = f"v{VERSIONS[self.major]}-{self.numbers[self.major]}"
        return Run(self.github, self.root, ref, self.commit, self.major, tag)

    def publish(self, ref=MAIN):
        self.pack().run(ref).release(self.dist, "rolling" if self.major == "1" else "rolling-2")
        return self

    def add(self):
        """As for Arm and macOS."""
        self.run().channel(self.channel)
        return self

    def refused(self, ref=MAIN):
        before = dict(self.hub.assets), dict(self.hub.tags)
        with pytest.raises(Failure) as failure:
            self.publish(ref)
        assert (self.hub.assets, self.hub.tags) == before
        return str(failure.value)

    def deploy(self):
        """As site.yml does. Gives the site's address."""
        shutil.rmtree(self.hub.pages / "mlir", ignore_errors=True)
        hosting.write(self.github, self.hub.pages / "mlir")
        return f"{self.hub.url}/mlir"

    def site(self):
        """As --site does. Gives what that prints."""
        built = [*channel.packages(self.channel), *self.wheelhouse.iterdir()]
        inputs = Inputs.read(self.root, self.major)
        return folder.publish(self.hub.pages / "mlir", self.channel, self.wheelhouse, built, inputs)

    def released(self, tag):
        """The content of each wheel and, by archive, of each package. Checks every checksum and index on the way."""
        files, found = self.hub.files(tag), {}
        lines = [line.split() for name, text in files.items() if "SUMS" in name for line in text.decode().splitlines()]
        expected = {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if "SUMS" not in name}
        assert {name: sha256 for sha256, name in lines} == expected
        for name in expected:
            found[name] = packages.content(files[name]) if name.endswith(".whl") else _archived(name, files[name])
        return found

    def contents(self, tag):
        found = self.released(tag).values()
        return {text for item in found for text in (item.values() if isinstance(item, dict) else [item])}


def _archived(name, data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        assert archive.getnames()[0] == name.removesuffix(".tar")
        files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    indexes = [json.loads(files.pop(path)) for path in list(files) if path.endswith("/repodata.json")]
    files = {path.rpartition("/")[2]: data for path, data in files.items()}
    listed = {name: row["sha256"] for index in indexes for name, row in index["packages.conda"].items()}
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    return {name.removesuffix(".conda"): packages.content(data) for name, data in files.items()}
