"""The site's files: in a folder, as --site makes it, and within the limits of Pages and of releases."""

import hashlib
import json
import re
import sys
from urllib.parse import unquote, urljoin
from urllib.request import urlopen

import pytest

from feedstock import channel, options
from feedstock.errors import Failure
from feedstock.release import hosting, store
from feedstock.site import folder
from feedstock.site.inputs import Inputs
from standins import packages
from support import ROOT


def get(url):
    with urlopen(url) as response:
        return response.read()


def listed(address, subdirs=("noarch", "linux-64")):
    """The checksum of each file in the indexes, by its address."""
    found = {}
    for subdir in subdirs:
        index = json.loads(get(f"{address}/{subdir}/repodata.json"))
        base = index["info"].get("base_url", f"{address}/{subdir}/")
        found |= {base + name: row["sha256"] for name, row in index["packages.conda"].items()}
    for project in re.findall(r'href="(.*?)"', get(f"{address}/simple/").decode()):
        page = f"{address}/simple/{project}"
        links = re.findall(r'href="(.*?)#sha256=(\w+)" data-requires-python="&gt;=3.10"', get(page).decode())
        found |= {urljoin(page, link): sha256 for link, sha256 in links}
    return found


def assert_served(files):
    assert {url: hashlib.sha256(get(url)).hexdigest() for url in files} == files


def test_the_folder_and_pages_list_the_same_files(repository, hub):
    for content, number, major in (("first", 7, "1"), ("second", 100, "2"), ("third", 8, "1")):
        repository.build(content, number, major, assertions=True).publish().site()
    local = listed(f"{hub.url}/mlir")
    assert_served(local)
    hosted = listed(repository.deploy())
    assert_served(hosted)
    assert len(local) == 14
    assert {
        url.replace(f"{hub.url}/mlir", repository.github.downloads): sha256 for url, sha256 in local.items()
    } == hosted


def test_a_file_in_the_folder_keeps_its_content(repository, hub):
    said = repository.build("first").site()
    assert 'pip install --extra-index-url http://localhost:8000/simple "mlir-python==1.2.3+split.7"' in said
    before = listed(f"{hub.url}/mlir")
    assert "Kept the published linux-64/mlir-python-1.2.3-split_7.conda" in repository.build("again").site()
    with pytest.raises(Failure, match="Raise the build number"):
        repository.edit("recipe/build.sh").build("changed").site()
    assert listed(f"{hub.url}/mlir") == before
    assert_served(before)


def test_the_folder_takes_earlier_builds_and_other_projects_files(repository, hub):
    repository.build("first")
    packages.conda(repository.channel, "osx-arm64/dialect-1.0-h1_0", "theirs")
    channel.index(repository.channel, "linux-64")
    packages.wheel(repository.wheelhouse, "My_Dialect", "1.0", "theirs")
    folder.publish(hub.pages, repository.channel, repository.wheelhouse, [], Inputs.read(repository.root, "1"))
    files = listed(hub.url, ("noarch", "linux-64", "osx-arm64"))
    assert_served(files)
    assert len(files) == 6
    assert b"My_Dialect-1.0" in get(f"{hub.url}/simple/my-dialect/")


def test_a_file_that_the_folder_has_lost_is_restored_or_named(repository, hub):
    repository.build("first").site()
    file = hub.pages / "mlir/linux-64/mlir-python-1.2.3-split_7.conda"
    file.unlink()
    repository.site()
    assert packages.content(file.read_bytes()) == "first"
    file.unlink()
    with pytest.raises(Failure, match=f"Restore them: linux-64/{file.name}"):
        repository.build("again").site()


@pytest.mark.parametrize(
    ("name", "message"),
    [("mlir", "is not a site"), ("mlir/index.html", "is not a site"), ("mlir/catalogue.json", "not the catalogue")],
)
def test_a_folder_that_is_not_a_site_is_left_alone(tmp_path, name, message):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(Failure, match=message):
        folder.load(tmp_path / "mlir")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


@pytest.mark.parametrize(("pattern", "message"), [("*/*/mlir-jit*", "is not the file"), ("*/mlir_jit*", "not a wheel")])
def test_a_damaged_file_is_not_published(repository, hub, pattern, message):
    (file,) = repository.build("first").root.glob(pattern)
    file.write_text("damaged")
    with pytest.raises(Failure, match=message):
        repository.site()
    assert [path.name for path in (hub.pages / "mlir").iterdir()] == ["catalogue.json"]


def test_the_option_brings_the_wheels_where_there_are_any(capsys):
    assert options.parse(["--site", "out"]).wheels == (sys.platform == "linux")
    assert not options.parse(["--site", "out", "--assertions"]).wheels
    with pytest.raises(SystemExit):
        options.parse(["--site", "out", "--lint"])
    assert "--site publishes for good" in capsys.readouterr().err


def test_the_real_recipe_has_an_output_for_mlir_jit_alone(repository):
    text = (ROOT / "recipe/recipe.yaml").read_text()
    before = Inputs.read(repository.edit("recipe/recipe.yaml", text).root, "21")
    for old, changed in (("string: py_0", [True, False]), ("name: mlir-python\n", [False, True])):
        after = Inputs.read(repository.edit("recipe/recipe.yaml", text.replace(old, f"{old} ")).root, "21")
        assert [after.jit != before.jit, after.packages != before.packages] == changed
    assert (
        Inputs.read(repository.edit("recipe/recipe.yaml", "\ufeff" + text.replace("\n", "\r\n")).root, "21") == before
    )


def test_pages_holds_the_current_packages_and_then_what_fits(repository, hub, monkeypatch):
    def copies():
        repository.deploy()
        return {file.stem: file.stat().st_size for file in hub.pages.rglob("*.conda")}

    repository.build("two", major="2").add()
    for number in (7, 8, 9):
        repository.build("one", number).add()
    sizes = copies()
    assert len(sizes) == 5
    for dropped in ("mlir-python-1.2.3-split_7", "mlir-python-1.2.3-split_8"):
        del sizes[dropped]
        monkeypatch.setattr(hosting, "BUDGET", sum(sizes.values()))
        assert copies() == sizes


def test_the_shards_that_a_cached_index_names_outlive_the_next_release(repository, hub):
    shards = []
    for number in (7, 8):
        repository.build("one", number, assertions=True).add().deploy()
        shards.append(set(hub.pages.glob("mlir/*/shards/*")))
    assert shards[0] < shards[1]


def test_a_full_release_is_followed_by_another_and_every_address_stays(repository, hub, monkeypatch):
    hub.capacity = 5
    monkeypatch.setattr(store, "CAPACITY", 3)
    repository.build("two", major="2").publish()
    ever = {}
    for number in range(7, 12):
        repository.build(f"one {number}", number).publish()
        now = listed(repository.deploy())
        names = {unquote(url.rpartition("/")[2]) for url in now}
        assert {"mlir-python-2.0.0-split_100.conda", f"mlir-python-1.2.3-split_{number}.conda"} <= names
        assert len([name for name in names if name.endswith(".whl")]) == number - 4
        ever |= now
    assert_served(ever)
    assert hub.release("2/linux-64")


def test_a_release_of_over_a_hundred_files_is_read_whole(repository, hub):
    repository.build("first").add()
    release = hub.release("linux-64")
    for number in range(100):
        hub.upload(release["id"], f"left-{number}", b"")
    assert "mlir-python-1.2.3-split_8.conda" in str(listed(repository.build("second", 8).add().deploy()))


def test_there_is_no_site_before_a_release(repository):
    with pytest.raises(Failure, match="Run the Release workflow"):
        repository.deploy()
