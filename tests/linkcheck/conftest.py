"""Small broken layouts, built for real."""

import json
import sys
from types import SimpleNamespace

import pytest

from support import ROOT, run


@pytest.fixture(scope="session")
def linkcheck():
    def check(*arguments, env=None):
        path = f"{ROOT / 'recipe/linkcheck'}:{(env or {}).get('PYTHONPATH', '')}"
        done = run(sys.executable, "-m", "mlir_linkcheck", "--json", *arguments, env={"PYTHONPATH": path}, check=False)
        assert "Traceback" not in done.stderr, done.stderr
        report = json.loads(done.stdout)
        kinds = {
            severity: sorted(found["kind"] for found in report["findings"] if found["severity"] == severity)
            for severity in ("error", "note")
        }
        return SimpleNamespace(
            status=done.returncode, stderr=done.stderr, errors=kinds["error"], notes=kinds["note"], **report
        )

    return check


@pytest.fixture(scope="session")
def compile_(developer):
    """Builds `output` from C++ text with Clang, or with `compiler`."""

    def build(output, source, flags="-shared", compiler="clang++"):
        output.parent.mkdir(parents=True, exist_ok=True)
        # conda's Clang would add a run path into its own environment.
        bare = "--no-default-config" if compiler == "clang++" else ""
        developer.shell(f'{compiler} {bare} -fPIC -x c++ - -x none -o "{output}" {flags}', input=source)
        return output

    return build


@pytest.fixture(scope="session")
def elf(compile_):
    """A tiny library or program that needs `needs` and nothing else."""

    def build(output, source="", needs=(), rpath=None, flags="-shared", tags="disable"):
        flags += f" -nostdlib -fuse-ld=lld -Wl,--{tags}-new-dtags,--no-as-needed,--allow-shlib-undefined"
        flags += f" -Wl,-soname,{output.name}" if "-shared" in flags else ""
        flags += f" '-Wl,-rpath,{rpath}'" if rpath else ""
        return compile_(output, source, " ".join([flags, *(f'"{library}"' for library in needs)]))

    return build
