"""The driver is stopped while a child works. A stand-in for py-rattler plays the tools' install."""

import os
import signal
import subprocess
import sys
from threading import Thread

import pytest

from feedstock import tools
from feedstock.cache import Cache
from feedstock.errors import Failure
from support import ROOT

# It and its own child keep the pipe open for as long as they live.
INSTALLER = """
import os, signal, subprocess, sys

signal.signal(signal.SIGTERM, signal.{handler})
with open(os.environ["PIPE"], "w") as pipe:
    work = "import time; time.sleep(60); print('ran to its end')"
    child = subprocess.Popen([sys.executable, "-c", work], stdout=pipe)
    print(child.pid, file=pipe, flush=True)
    child.wait()
os._exit(1)
"""


@pytest.fixture
def installing(tmp_path):
    """Returns the driver, the cache, and a pipe that ends when the installer and its child have."""
    cache = Cache(tmp_path / "mlir-feedstock")
    os.mkfifo(tmp_path / "pipe")

    def unblock(driver):
        """Should the driver end with no installer, the test must not wait for one."""
        if driver.wait() in (0, 1):
            (tmp_path / "pipe").open("r+b", 0).close()

    def start(handler):
        folder = cache.tools / f"{tools._RATTLER}-{sys.implementation.cache_tag}"
        folder.mkdir(parents=True)
        (folder / "rattler.py").write_text(INSTALLER.format(handler=handler))
        variables = {**os.environ, "XDG_CACHE_HOME": str(tmp_path), "PIPE": str(tmp_path / "pipe")}
        driver = subprocess.Popen([sys.executable, ROOT / "build-locally.py", "--debug"], env=variables)
        Thread(target=unblock, args=[driver], daemon=True).start()
        return driver, cache, (tmp_path / "pipe").open()

    return start


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, signal.SIGTERM, pytest.param(signal.SIGHUP, marks=pytest.mark.slow)]
)
def test_no_child_outlives_the_driver(installing, number):
    if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("SIGHUP is ignored here, as under nohup")
    driver, cache, pipe = installing("SIG_DFL")
    with pipe:
        assert pipe.readline()
        driver.send_signal(number)
        assert pipe.read() == ""
    assert driver.wait() == (-number if number == signal.SIGKILL else 130)
    assert not list(cache.tools.glob("*/.ready"))


def test_a_child_that_will_not_end_keeps_the_lock(installing):
    driver, cache, pipe = installing("SIG_IGN")
    with pipe:
        sleeper = int(pipe.readline())
        driver.kill()
        driver.wait()
        with pytest.raises(Failure, match="or a program that it started"), cache.lock():
            pass
        os.kill(sleeper, signal.SIGKILL)
        assert pipe.read() == ""
