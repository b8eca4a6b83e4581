from threading import Thread

import pytest

from standins.github import GitHub
from standins.repository import Repository


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "pages").mkdir()
    with GitHub(tmp_path / "pages") as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def repository(tmp_path, hub):
    return Repository(tmp_path / "clone", hub)
