"""Projects from PyPI that build on MLIR, in the releases that docs/installing.md names."""

import re
import shutil

import pytest

from support import FROM_22, MAJOR, PROGRAMS

pytestmark = pytest.mark.slow
XDSL = {"21": "0.61.0", "22": "0.75.0"}


@pytest.fixture(scope="module")
def host(environment):
    return environment("ecosystem", "mlir-python", "mlir-tools", "pip")


@FROM_22
def test_a_kernel_written_with_eudsl(host):
    host.python("-m", "pip", "install", "eudsl-python-extras==0.1.0")
    assert host.python(PROGRAMS / "eudsl.py").stdout == "[0.0, 0.0, 0.0, 1.0, 4.0, 9.0]\n"


def test_xdsls_own_tests_of_mlir_opt(host, tmp_path, capsys):
    release = XDSL[MAJOR]
    host.python("-m", "pip", "install", f"xdsl=={release}", "filecheck==1.0.6", "lit==18.*")
    host.python("-m", "pip", "download", "--no-deps", "--no-binary=xdsl", f"xdsl=={release}", cwd=tmp_path)
    shutil.unpack_archive(tmp_path / f"xdsl-{release}.tar.gz", tmp_path, filter="data")
    suite = f"xdsl-{release}/tests/filecheck/mlir-conversion/with-mlir"
    report = host.shell(f"XDSL_MLIR_OPT=mlir-opt lit -sv {suite}", cwd=tmp_path).stdout
    total, passed = (int(re.findall(rf"{label} *: (\d+)", report)[-1]) for label in ("Discovered Tests", "Passed"))
    with capsys.disabled():
        print(f"\nxDSL {release}: {passed} of {total} files pass")
    assert passed >= 90
