"""The release workflow's scripts, with a stand-in for `gh`."""

import json
import os
import shutil
import tarfile

import pytest
import yaml

from feedstock import tools
from support import DEFAULT, ROOT, run

MAIN = "refs/heads/main"


class Repository:
    """A clone with the real scripts and a recipe of two entries, and its releases as folders."""

    def __init__(self, root):
        self.root, self.clone, self.releases = root, root / "clone", root / "releases"
        self.scripts = shutil.copytree(ROOT / ".github/scripts", self.clone / ".github/scripts")
        for folder in (self.clone / "recipe", self.releases, root / "bin"):
            folder.mkdir()
        shutil.copy(ROOT / "tests/feedstock/gh.sh", root / "bin/gh")
        self.git("init")

    def git(self, *arguments):
        return run("git", "-c", "user.name=t", "-c", "user.email=t@invalid", *arguments, cwd=self.clone).stdout.strip()

    def build(self, content, number=7, comment="", wheel=None, more=(), other=100, major="", jit=None):
        """Commits a recipe, and packs a channel whose packages hold `content`, as does the `wheel` of that name."""
        recipe = f"context:\n  entries:\n    - 1.2.3 {number}\n    - 2.0.0 {other}\n# {comment}\n"
        if jit:
            recipe += f'  - package:\n      name: mlir-jit\n      version: "{jit}"\n\n# the next output\n'
            more = *more, f"mlir-jit-{jit}-py_0.conda"
        (self.clone / "recipe/recipe.yaml").write_text(recipe)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m.")
        channel = self.root / f"channel-{content}"
        (channel / "noarch").mkdir(parents=True)
        names = f"toy-1.2.3-split_{number}.conda", *more
        for name in names:
            (channel / "noarch" / name).write_text(content)
        (channel / "noarch/repodata.json").write_text(json.dumps({"packages.conda": dict.fromkeys(names, content)}))
        shutil.rmtree(self.root / "dist", ignore_errors=True)
        wheelhouse = self.root / f"wheelhouse-{content}"
        if wheel:
            wheelhouse.mkdir()
            (wheelhouse / wheel).write_text(content)
        folders = channel, self.root / "dist", *([wheelhouse] if wheel else [])
        run(self.scripts / "pack.sh", *folders, env={"MLIR_MAJOR": major})
        return self

    def publish(self, ref=MAIN, check=True, **variables):
        if ref.startswith("refs/tags/"):
            self.git("tag", ref.removeprefix("refs/tags/"))
        variables |= {"PATH": f"{self.root}/bin:{os.environ['PATH']}", "RELEASES": self.releases}
        variables |= {"GITHUB_REF": ref, "GITHUB_SHA": self.git("rev-parse", "HEAD")}
        return run(self.scripts / "publish.sh", "dist", env=variables, check=check, cwd=self.root)

    def refused(self, *arguments, **variables):
        before = self.files()
        done = self.publish(*arguments, check=False, **variables)
        assert (done.returncode, self.files()) == (1, before)
        return done.stdout + done.stderr

    def files(self):
        return {path: path.read_bytes() for path in self.releases.rglob("*") if path.is_file()}

    def packages(self, release, name="mlir-channel", checksums="SHA256SUMS"):
        assert run("sha256sum", "--check", checksums, cwd=self.releases / release).stdout == f"{name}.tar: OK\n"
        with tarfile.open(self.releases / release / f"{name}.tar") as archive:
            files = {
                member.name.removeprefix(f"{name}/noarch/"): archive.extractfile(member).read().decode()
                for member in archive
                if member.isfile()
            }
        assert json.loads(files.pop("repodata.json"))["packages.conda"] == files
        return files

    def content(self, release):
        (content,) = self.packages(release).values()
        return content

    def wheels(self, release):
        run("sha256sum", "--check", "WHEEL_SHA256SUMS", cwd=self.releases / release)
        return {file.name: file.read_text() for file in (self.releases / release).glob("*.whl")}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def test_a_tag_makes_a_permanent_release(repository):
    repository.build("first").publish("refs/tags/v1.2.3-7")
    assert repository.content("v1.2.3-7") == "first"
    assert [path.name for path in repository.releases.iterdir()] == ["v1.2.3-7"]


def test_main_creates_and_refreshes_the_rolling_release(repository):
    for content, number in (("first", 7), ("second", 8)):
        repository.build(content, number).publish()
        assert repository.content("rolling") == content
        assert repository.git("rev-parse", "rolling") == repository.git("rev-parse", "HEAD")
        assert (repository.releases / "rolling/.target").read_text() == "main"


ORDERS = pytest.mark.parametrize(
    ("first", "second"), [(MAIN, MAIN), (MAIN, "refs/tags/v1.2.3-7"), ("refs/tags/v1.2.3-7", MAIN)]
)


@ORDERS
def test_an_unchanged_recipe_keeps_its_published_bytes(repository, first, second):
    repository.build("first").publish(first)
    repository.build("again").publish(second)
    assert {repository.content(folder.name) for folder in repository.releases.iterdir()} == {"first"}
    assert (repository.releases / ("rolling" if second == MAIN else "v1.2.3-7")).exists()


@ORDERS
def test_a_changed_recipe_needs_a_new_build_number(repository, first, second):
    repository.build("first").publish(first)
    said = repository.build("second", comment="changed").refused(second)
    assert "Raise the build number in recipe/recipe.yaml.\nnoarch/toy-1.2.3-split_7.conda" in said


def test_a_name_stays_taken_after_the_rolling_release_has_dropped_it(repository):
    repository.build("first").publish()
    repository.build("second", 8).publish()
    assert "Raise the build number" in repository.build("third", 7).refused()


def test_mlir_jit_and_the_other_packages_are_released_apart(repository):
    def edit(name):
        (repository.clone / "recipe/jit" / name).parent.mkdir(parents=True, exist_ok=True)
        (repository.clone / "recipe/jit" / name).write_text("edited")

    repository.build("first", jit="3.0.0", more=ASSERTIONS).publish()
    edit("tests/test_new.py")
    repository.build("tested", jit="3.0.0", more=ASSERTIONS).publish()
    edit("mlir/jit/new.py")
    assert "For mlir-jit, raise its version" in repository.build("edited", jit="3.0.0", more=ASSERTIONS).refused()

    repository.build("second", jit="3.0.1", more=ASSERTIONS).publish()
    release = {"toy-1.2.3-split_7.conda": "first", "mlir-jit-3.0.1-py_0.conda": "second"}
    assert repository.packages("rolling") == release
    both = repository.packages("rolling", "mlir-channel-assertions", "ASSERTIONS_SHA256SUMS")
    assert both == release | dict.fromkeys(ASSERTIONS, "first")

    repository.build("third", 8, comment="changed", jit="3.0.1").publish()
    assert repository.packages("rolling") == {"toy-1.2.3-split_8.conda": "third", "mlir-jit-3.0.1-py_0.conda": "second"}


def test_an_interrupted_upload_can_be_run_again(repository):
    repository.build("first").publish()
    (repository.releases / "rolling/mlir-channel.tar").unlink()
    repository.publish()
    assert repository.content("rolling") == "first"


@pytest.mark.parametrize("command", ["api --paginate", "release download"])
def test_nothing_is_published_without_seeing_what_is(repository, command):
    repository.build("first").publish()
    assert "no connection" in repository.build("second", 8).refused(FAIL=command)


@pytest.mark.parametrize("ref", ["refs/tags/v1.0.0-1", "refs/heads/other"])
def test_nothing_else_is_released(repository, ref):
    assert "this recipe's tag, v1.2.3-7," in repository.build("first").refused(ref)


def test_a_damaged_archive_is_not_released(repository):
    repository.build("first")
    (repository.root / "dist/mlir-channel.tar").write_text("")
    assert "mlir-channel.tar: FAILED" in repository.refused()


@pytest.mark.parametrize(("ref", "release"), [(MAIN, "rolling"), ("refs/tags/v1.2.3-7", "v1.2.3-7")])
def test_wheels_are_attached_beside_the_channel(repository, ref, release):
    repository.build("first", wheel="toy-1+split.7-0ha.whl").publish(ref)
    assert (repository.content(release), repository.wheels(release)) == ("first", {"toy-1+split.7-0ha.whl": "first"})


def test_the_rolling_release_holds_only_the_newest_wheels_and_their_names_stay_taken(repository):
    repository.build("first", wheel="a.whl").publish()
    repository.build("second", 8, wheel="b.whl").publish()
    assert repository.wheels("rolling") == {"b.whl": "second"}
    assert "recipe.yaml.\na.whl" in repository.build("third", 9, wheel="a.whl").refused()


def test_published_wheels_stay_until_the_code_that_makes_them_changes(repository):
    repository.build("first", wheel="a.whl").publish()
    repository.build("again", wheel="b.whl").publish()
    assert repository.wheels("rolling") == {"a.whl": "first"}
    (repository.clone / "feedstock/wheels").mkdir(parents=True)
    (repository.clone / "feedstock/wheels/pack.py").touch()
    repository.build("mended", wheel="c.whl").publish()
    assert (repository.content("rolling"), repository.wheels("rolling")) == ("first", {"c.whl": "mended"})


def test_a_damaged_wheel_is_not_released(repository):
    repository.build("first", wheel="a.whl")
    (repository.root / "dist/a.whl").write_text("")
    assert "a.whl: FAILED" in repository.refused()


def test_the_real_recipes_tag(repository):
    shutil.copy(DEFAULT.folder / "recipe.yaml", repository.build("first").clone / "recipe")
    assert f" v{DEFAULT.version}-{DEFAULT.entry.build_number}," in repository.refused("refs/heads/other")


ASSERTIONS = "toy-1.2.3-assertions_7.conda", "mlir-assertions-1.2.3-assertions_7.conda"
SECOND = "toy-2.0.0-split_100.conda", "check-1.1.0-py_2.0.0_100.conda"


def test_each_variant_has_an_archive_of_its_own_whose_bytes_stay(repository):
    for content in ("first", "again"):
        repository.build(content, more=ASSERTIONS + SECOND).publish()
    release = {"toy-1.2.3-split_7.conda": "first"}
    assert repository.packages("rolling") == release
    both = repository.packages("rolling", "mlir-channel-assertions", "ASSERTIONS_SHA256SUMS")
    assert both == release | dict.fromkeys(ASSERTIONS, "first")

    repository.build("second", more=ASSERTIONS + SECOND, major="2")
    assert "has no mlir-channel.tar" in repository.refused()
    for ref, name in ((MAIN, "rolling-2"), ("refs/tags/v2.0.0-100", "v2.0.0-100")):
        repository.publish(ref, MLIR_MAJOR="2")
        assert repository.packages(name, "mlir2-channel") == dict.fromkeys(SECOND, "second")
    assert repository.packages("rolling") == release


def test_a_change_to_another_version_needs_no_new_build_number(repository):
    repository.build("first").publish()
    for major in "21":
        (repository.clone / f"recipe/patches/{major}").mkdir(parents=True)
        (repository.clone / f"recipe/patches/{major}/new.patch").write_text("new")
        done = repository.build(f"after {major}", other=101).publish(check=False)
        assert (done.returncode, repository.content("rolling")) == (int(major == "1"), "first")


@pytest.mark.parametrize(("ref", "majors"), [(MAIN, [21, 22]), ("refs/tags/v22.1.8-100", [22])])
def test_the_workflows_build_every_version_or_a_tags(ref, majors):
    assert json.loads(run(ROOT / ".github/scripts/majors.sh", env={"GITHUB_REF": ref}).stdout[7:]) == majors


def test_conda_smithys_builds_use_the_drivers_rattler_build():
    (pin,) = (spec.replace(" ==", "=") for spec in tools.BUILD if spec.startswith("rattler-build "))
    for script in ("build_steps.sh", "run_osx_build.sh"):
        assert pin in (ROOT / ".scripts" / script).read_text().split()


def test_only_publishing_may_write_and_no_shell_line_takes_an_expression():
    writers = set()
    for name in ("build", "lint", "release"):
        workflow = yaml.safe_load((ROOT / f".github/workflows/{name}.yml").read_text())
        assert workflow["permissions"] == {"contents": "read"}
        for key, job in workflow["jobs"].items():
            writers |= {key} if "permissions" in job else set()
            assert not [step for step in job.get("steps", []) if "${{" in step.get("run", "")]
    assert writers == {"publish"}
