"""The command as a process: signals, and output that cannot be written."""

import os
import signal
import subprocess
import sys
import time

import pytest
from fakes import wheel

COMMAND = [sys.executable, "-m", "mlir_linkcheck"]
# Stops the command once it has unpacked everything, so that a signal finds files to remove.
PAUSED = """
import sys, time
from mlir_linkcheck import cli, folders
folders.walk = lambda *_: (print(flush=True), time.sleep(600))
sys.exit(cli.main())"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "scratch").mkdir()
    env = {**os.environ, "TMPDIR": str(tmp_path / "scratch")}

    def default_signals():  # a background job ignores Ctrl-C
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    def popen(*command, stdout=subprocess.PIPE):
        options = {"env": env, "cwd": tmp_path, "preexec_fn": default_signals}
        return subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True, **options)

    return popen


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_unpacked_files(start, tmp_path, number):
    process = start(sys.executable, "-c", PAUSED, wheel(tmp_path / "a.whl", {"a/b.py": ""}))
    process.stdout.readline()
    assert list(tmp_path.glob("scratch/**/b.py"))
    process.send_signal(number)
    assert (process.communicate()[1], process.returncode) == ("", 128 + number)
    assert not list(tmp_path.glob("scratch/*"))


def test_a_signal_ends_the_importing_child(start, tmp_path):
    (tmp_path / "slow.py").write_text("import os, time; os.symlink(str(os.getpid()), 'child'); time.sleep(600)")
    process = start(*COMMAND, "--import", "slow")
    while not (tmp_path / "child").is_symlink():
        assert process.poll() is None
        time.sleep(0.02)
    process.terminate()
    assert (process.communicate()[1], list(tmp_path.glob("scratch/*"))) == ("", [])
    with pytest.raises(ProcessLookupError):
        os.kill(int(os.readlink(tmp_path / "child")), 0)


@pytest.mark.parametrize("argument", ["a.whl", "--help"])
def test_a_closed_pipe_keeps_the_exit_status(start, tmp_path, argument):
    wheel(tmp_path / "a.whl", {})
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*COMMAND, argument, stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk(start, tmp_path):
    with open("/dev/full", "w") as full:
        process = start(*COMMAND, wheel(tmp_path / "a.whl", {}), stdout=full)
    assert process.communicate()[1] == "mlir-linkcheck: cannot write the report: No space left on device\n"
    assert process.returncode == 2
