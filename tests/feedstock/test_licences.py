"""The notices that the build gathers. tests/channel checks the built packages against what their binaries contain."""

import re
import shutil

import pytest

from feedstock import source
from standins.rendering import render
from support import DEFAULT, run

SCRIPT = DEFAULT.folder / "notices.sh"
FILES = re.findall(r'^(?:cp "\$support/|notice \S+ )([\w./]+)', SCRIPT.read_text(), re.MULTILINE)
NOTICE = "/*\n * Copyright Someone\n * Terms.\n */\n"


@pytest.fixture
def notices(tmp_path):
    """What the driver keeps of a source that has every file that the script reads."""
    files = {f"llvm/lib/Support/{name}": f"/* banner */\n{NOTICE}int code; /* Copyright */\n" for name in FILES}
    files["mlir/CMakeLists.txt"] = ""
    files["cmake/Modules/LLVMVersion.cmake"] = "set(LLVM_VERSION_MAJOR 1)"
    for name, text in files.items():
        (tmp_path / "llvm" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "llvm" / name).write_text(text)
    (tmp_path / "out").mkdir()
    return source.of_any_version(tmp_path / "llvm", tmp_path)[0].notices


def test_the_driver_keeps_all_that_the_script_reads(notices, tmp_path):
    run("bash", SCRIPT, notices, tmp_path / "out")
    written = {file.name.split(".")[1]: file.read_text() for file in (tmp_path / "out").glob("LICENSE.*.txt")}
    assert written.keys() >= {"regex", "BLAKE3", "xxHash", "ConvertUTF"}
    assert len(written) == len(FILES)
    assert written["xxHash"] == NOTICE


def test_a_notice_that_has_moved_stops_the_build(notices, tmp_path):
    (notices / "xxhash.cpp").write_text("/* banner */\n")
    done = run("bash", SCRIPT, notices, tmp_path / "out", check=False)
    assert done.returncode == 1
    assert "xxhash.cpp has no copyright notice" in done.stderr


def test_whatever_is_compiled_declares_and_takes_the_notices(tmp_path):
    outputs = render(shutil.copytree(DEFAULT.folder, tmp_path / "recipe"))
    compiled = {
        o["package"]["name"]: o["about"] for o in outputs if "inherits_from" in o or "python" in o["package"]["name"]
    }
    for name, about in compiled.items():
        expected = {"BSD-2-Clause", "BSD-3-Clause", "CC0-1.0", "Spencer-94", "Unicode-DFS-2015"}
        assert expected <= set(about["license"].split(" AND ")), name
        assert about["license_file"] == ["LICENSE.TXT", "LICENSE.*.txt"], name
    assert "MIT" in compiled["mlir-python"]["license"].split()
