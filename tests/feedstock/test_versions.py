import shutil

import pytest
import yaml

from feedstock import versions
from feedstock.errors import Failure
from feedstock.site.inputs import Inputs
from support import DEFAULT, ROOT

TEXT = (DEFAULT.folder / versions.FILE).read_text()


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(f"- {DEFAULT.version}", f'# a\n  - "{DEFAULT.version}" # b'),
    ],
)
def test_they_are_read_as_yaml_reads_them(tmp_path, text):
    (tmp_path / versions.FILE).write_text(text)
    keys = yaml.load(text, yaml.BaseLoader)
    assert keys["zip_keys"] == [list(versions.KEYS)]
    assert versions.read(tmp_path) == list(zip(*(keys[key] for key in versions.KEYS), strict=True))


def test_a_list_that_lacks_a_version_is_refused(tmp_path):
    (tmp_path / versions.FILE).write_text(TEXT.replace(f"  - {DEFAULT.entry.debian_sha256}\n", ""))
    with pytest.raises(Failure, match="needs a line `- VALUE` for every version"):
        versions.read(tmp_path)


def test_a_new_build_number_changes_no_published_packages_inputs(tmp_path):
    for name in ("recipe", ".ci_support"):
        shutil.copytree(ROOT / name, tmp_path / name)
    before, number = Inputs.read(tmp_path, DEFAULT.major), DEFAULT.entries[-1].build_number
    for file in (tmp_path / "recipe" / versions.FILE, *tmp_path.glob(".ci_support/*.yaml")):
        text = file.read_text().replace(f"- {number}\n", "- 177\n").replace(f"- '{number}'", "- '177'")
        file.unlink()
        file.with_name(file.name.replace(f"number{number}", "number177")).write_text(text)
    assert versions.read(tmp_path / "recipe")[-1].build_number == "177"
    assert Inputs.read(tmp_path, DEFAULT.major) == before
    file.with_name("linux_64_other.yaml").write_text("zlib:\n- '2'\n")
    assert Inputs.read(tmp_path, DEFAULT.major) != before
