import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from mlir_linkcheck import cli, system

SOURCE = Path(__file__).parents[1]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("--all"):
            item.add_marker(pytest.mark.skip(reason="slow: run with --all"))


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    """A child process gets none of the caller's variables, and imports this source before any installed copy."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(SOURCE), *sys.path]))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def system_folder(monkeypatch, tmp_path_factory):
    """Stands for /usr/lib and the like, so that the checker finds only the libraries that a test puts there."""
    folder = tmp_path_factory.mktemp("system")
    monkeypatch.setattr(system, "folders", lambda: (str(folder),))
    return folder


@pytest.fixture
def linkcheck(capsys):
    def check(*arguments):
        status = cli.main(["--json", *map(str, arguments)])
        output = capsys.readouterr()
        report = json.loads(output.out)
        kinds = {
            f"{severity}s": sorted(found["kind"] for found in report["findings"] if found["severity"] == severity)
            for severity in ("error", "warning", "note")
        }
        return SimpleNamespace(status=status, stderr=output.err, **kinds, **report)

    return check
