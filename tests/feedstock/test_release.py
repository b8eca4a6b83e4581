"""What the release workflow publishes, against a stand-in for GitHub."""

import contextlib
import copy
import json
import re

import pytest

from feedstock import channel
from feedstock.errors import Failure
from feedstock.release.publishing import MAIN
from feedstock.site.catalogue import describe, newest
from standins import packages
from standins.repository import git
from support import ROOT, run

TAG = "refs/tags/v1.2.3-7"
ORDERS = pytest.mark.parametrize(("first", "second"), [(MAIN, MAIN), (MAIN, TAG), (TAG, MAIN), (TAG, TAG)])
NAMES = {MAIN: "rolling", TAG: "v1.2.3-7"}


def test_main_creates_and_refreshes_the_rolling_release(repository, hub):
    for content, number, jit in (("first", 7, "3.0.0"), ("second", 8, "3.0.1")):
        repository.build(content, number, jit=jit).publish()
        assert (repository.contents("rolling"), hub.tags["rolling"]) == ({content}, content)
        assert len(hub.files("rolling")) == 5
    assert [row["tag_name"] for row in hub.releases.values() if "rolling" in row["tag_name"]] == ["rolling"]
    assert hub.dispatched == [("site.yml", "main")] * 2


@ORDERS
def test_an_unchanged_recipe_keeps_its_published_bytes(repository, hub, first, second):
    repository.build("first").publish(first)
    before = hub.files(NAMES[first])
    repository.build("again").publish(second)
    assert hub.files(NAMES[second]) == before
    assert {row["tag_name"]: row["prerelease"] for row in hub.releases.values() if not row["prerelease"]} == (
        {"v1.2.3-7": False} if TAG in (first, second) else {}
    )


@ORDERS
def test_a_changed_recipe_needs_a_new_build_number(repository, first, second):
    repository.build("first").publish(first)
    said = repository.edit("recipe/build.sh").build("second").refused(second)
    assert said.endswith("Raise the build number in conda_build_config.yaml.\nlinux-64/mlir-python-1.2.3-split_7.conda")


def test_a_name_stays_taken_after_the_rolling_release_has_dropped_it(repository):
    repository.build("first").publish().edit("recipe/build.sh").build("second", 8).publish()
    assert "Raise the build number" in repository.build("third", 7).refused()


def test_mlir_jit_and_the_other_packages_are_released_apart(repository):
    def packaged():
        return repository.released("rolling")["mlir-channel.tar"]

    repository.build("first").publish().edit("recipe/jit/tests/test_new.py").build("tested").publish()
    assert "For mlir-jit, raise its version" in repository.edit("recipe/jit/mlir/new.py").build("edited").refused()
    repository.build("second", jit="3.0.1").publish()
    assert packaged() == {"mlir-python-1.2.3-split_7": "first", "mlir-jit-3.0.1-py_0": "second"}
    repository.edit("recipe/build.sh").build("third", 8, jit="3.0.1").publish()
    assert packaged() == {"mlir-python-1.2.3-split_8": "third", "mlir-jit-3.0.1-py_0": "second"}


def test_each_variant_has_an_archive_and_all_have_one_mlir_jit(repository):
    for content, major in (("first", "1"), ("again", "1"), ("second", "2")):
        repository.build(content, major=major, assertions=True).publish()
    release = {"mlir-jit-3.0.0-py_0": "first", "mlir-python-1.2.3-split_7": "first"}
    assertions = {f"mlir-{name}-1.2.3-assertions_7": "first" for name in ("python", "assertions")}
    assert repository.released("rolling")["mlir-channel.tar"] == release
    assert repository.released("rolling")["mlir-channel-assertions.tar"] == release | assertions
    second = {"mlir-jit-3.0.0-py_0": "first", "mlir-python-2.0.0-split_100": "second"}
    assert repository.released("rolling-2")["mlir2-channel.tar"] == second


def test_a_change_to_another_version_needs_no_new_build_number(repository):
    repository.build("first").publish().edit("recipe/patches/2/new.patch").build("other", 101, major="2")
    assert repository.build("again").publish().contents("rolling") == {"first"}
    assert "Raise the build number" in repository.edit("recipe/patches/1/new.patch").build("changed").refused()


def test_published_wheels_stay_until_the_code_that_makes_them_changes(repository):
    def wheel():
        (found,) = (item for item in repository.released("rolling").items() if item[0].startswith("mlir_python"))
        return found[0].split("-")[2][0], found[1]

    repository.edit("feedstock/wheels/new.py", "one").build("first").publish()
    repository.edit("feedstock/wheels/new.py", "two").build("changed").publish()
    assert wheel() == ("1", "changed")
    repository.edit("feedstock/wheels/new.py", "one").build("tagged").publish(TAG)
    assert repository.contents("v1.2.3-7") == {"first"}
    repository.build("undone").publish()
    assert wheel() == ("2", "undone")


def test_the_notes_pip_commands_name_a_version_that_pypi_cannot_have(repository, hub):
    repository.build("first").publish()
    assert re.findall(r"(?m)^(?:conda|pip) .*", hub.release("rolling")["body"]) == [
        "conda install -c https://owner.github.io/mlir -c conda-forge mlir-python=1",
        'pip install --extra-index-url https://owner.github.io/mlir/simple "mlir-python==1.2.3+split.7"',
        'pip install --find-links . "mlir-python==1.2.3+split.7"',
    ]


@pytest.mark.parametrize("ref", ["refs/tags/v1.0.0-1", "refs/heads/other"])
def test_nothing_else_is_released(repository, ref):
    assert "this recipe's tag, v1.2.3-7," in repository.build("first").refused(ref)


@pytest.mark.parametrize("pattern", ["*.tar", "mlir_jit*.whl"])
def test_a_damaged_file_is_not_released(repository, pattern):
    (file,) = repository.build("first").pack().dist.glob(pattern)
    file.write_text("")
    assert f"{file.name} is missing or damaged" in repository.refused()


def test_a_tag_that_may_not_move_leaves_the_rolling_release_as_it_was(repository, hub):
    repository.build("first").publish()
    hub.workflows_changed = True
    with pytest.raises(Failure, match="'rolling' stays as it was"):
        repository.build("second", 8).publish()
    assert (repository.contents("rolling"), hub.tags["rolling"]) == ({"first"}, "first")
    assert not [row for row in hub.releases.values() if row["draft"]]
    assert "mlir-python-1.2.3-split_8.conda" in hub.files("linux-64")


def advertised(hub):
    """The published files, by their paths. Each must be there, with the content that the catalogue says."""
    catalogues = hub.files("catalogue")
    rows = json.loads(catalogues[max(catalogues)])["files"] if catalogues else []
    found = {(row["subdir"], row["name"]): hub.files(row["subdir"])[row["name"]] for row in rows}
    assert [len(data) for data in found.values()] == [row["record"]["size"] for row in rows]
    return found


@pytest.mark.parametrize(
    ("ref", "earlier", "fault"),
    [
        pytest.param(ref, earlier, fault, marks=[pytest.mark.slow] * ((ref, earlier, fault) != (MAIN, True, "error")))
        for ref, earlier in ((MAIN, True), (MAIN, False), (TAG, True))
        for fault in ("error", "answer lost", "outage")
    ],
)
def test_a_failure_at_any_request_leaves_a_whole_release_and_can_be_run_again(repository, hub, ref, earlier, fault):
    if earlier:
        repository.build("first", 6).publish()
    state, before, hub.calls = copy.deepcopy((hub.releases, hub.assets, hub.tags)), advertised(hub), 0
    repository.build("second", 7, jit="3.0.1").publish(ref)
    whole, calls = advertised(hub), hub.calls
    assert calls > 20
    for broken in range(1, calls + 1):
        (hub.releases, hub.assets, hub.tags), hub.calls = copy.deepcopy(state), 0
        faults = dict.fromkeys(range(broken, 1000), "error") if fault == "outage" else {broken: fault}
        hub.fault = faults.get
        with contextlib.suppress(Failure):
            repository.publish(ref)
        hub.fault = {}.get
        assert advertised(hub) in (before, whole)
        if hub.release("rolling"):
            assert (repository.contents("rolling"), len(hub.files("rolling"))) == ({hub.tags["rolling"]}, 5)
        else:
            assert fault == "outage" or not earlier
        assert len(hub.files("v1.2.3-7")) in (0, 5)

        repository.publish(ref)
        assert (advertised(hub), repository.contents(NAMES[ref])) == (whole, {"second"})
        assert not [row for row in hub.releases.values() if row["draft"]]


def test_nothing_is_replaced_after_the_catalogue_is_lost(repository, hub):
    repository.build("first").publish()
    del hub.releases[hub.release("catalogue")["id"]]
    assert "the release 'catalogue' is gone" in repository.build("again").refused()


def test_releases_from_before_the_site_keep_their_files_and_names(repository, hub):
    git(repository.root, "init")
    for tag, content, number, major in (
        ("v1.2.3-6", "old", 6, "1"),
        ("rolling", "one", 7, "1"),
        ("rolling-2", "two", 100, "2"),
    ):
        repository.build(content, number, major).pack()
        (repository.dist / "PUBLISHED").write_text(f"{'0' * 64}  linux-64/mlir-python-1.2.3-split_5.conda\n")
        for command in (["add", "recipe", "feedstock"], ["commit", "--allow-empty", "-m."], ["tag", tag]):
            git(repository.root, *command)
        release = hub.create(tag_name=tag)
        for file in repository.dist.iterdir():
            hub.upload(release["id"], file.name, file.read_bytes())

    repository.build("again", major="2").publish()
    assert {name: packages.content(data) for name, data in hub.files("linux-64").items()} == {
        "mlir-python-1.2.3-split_6.conda": "old",
        "mlir-python-1.2.3-split_7.conda": "one",
        "mlir-python-2.0.0-split_100.conda": "two",
    }
    assert repository.build("again").publish().contents("rolling") == {"old", "one"}
    assert "split_5.conda" in repository.build("dropped", 5).refused()


def test_the_script_takes_a_release_or_a_channel(repository, hub):
    repository.build("first").pack()
    for command in (["init"], ["commit", "--allow-empty", "-m."]):
        git(repository.root, *command)
    done = repository.script("publish.sh", "dist", check=False, GITHUB_REF=MAIN, MLIR_MAJOR="2")
    assert "has no mlir2-channel.tar" in done.stderr
    repository.script("publish.sh", "dist", GITHUB_REF=MAIN)
    assert hub.tags["rolling"] == git(repository.root, "rev-parse", "HEAD")
    repository.build("arm", platform="linux-aarch64").script("publish.sh", "build_artifacts", GITHUB_REF=MAIN)
    assert [packages.content(*hub.files(tag).values()) for tag in ("noarch", "linux-aarch64")] == ["first", "arm"]


@pytest.mark.parametrize(("ref", "majors"), [(MAIN, [21, 22]), ("refs/tags/v22.1.8-100", [22])])
def test_the_workflows_build_every_version_or_a_tags(ref, majors):
    assert json.loads(run(ROOT / ".github/scripts/majors.sh", env={"GITHUB_REF": ref}).stdout[7:]) == majors


def test_two_builds_of_one_package_are_both_current(repository):
    names = [f"link1-1.2.3-{build}_7" for build in ("split", "llvmdev_split", "llvmdev_assertions")]
    repository.build("first", assertions=True)
    for name in names:
        packages.conda(repository.channel, f"linux-64/{name}", "first")
    channel.index(repository.channel, "linux-64")
    released = repository.publish().released("rolling")
    assert [name in released["mlir-channel.tar"] for name in names] == [True, True, False]
    current = newest(describe(repository.channel, (), str).values())
    assert {f"{name}.conda" for name in names} < {file.name for file in current}
