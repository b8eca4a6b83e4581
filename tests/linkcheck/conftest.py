"""Small broken layouts, built for real. Only test_real_packages.py may use the built channel."""

import json
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import lief
import pytest

from mlir_linkcheck import cli
from support import DEFAULT, Environment, run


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


@pytest.fixture(scope="session")
def conda_forge(tmp_path_factory):
    """Makes an environment from conda-forge alone."""
    base = tmp_path_factory.mktemp("conda-forge")
    yield lambda name, *specs: Environment.create(base / name, *specs, ours=False)
    shutil.rmtree(base)


@pytest.fixture(scope="session")
def clang(conda_forge):
    """Builds `output`, for any system, from C++ text that includes nothing."""
    compiler = (
        conda_forge("clang", f"clang-{DEFAULT.major}", f"lld {DEFAULT.major}.*").prefix / f"bin/clang-{DEFAULT.major}"
    )

    def build(output, source, *flags):
        output.parent.mkdir(parents=True, exist_ok=True)
        # conda's configuration would add a run path into its own environment.
        bare = "--no-default-config", "-nostdlib", "-fuse-ld=lld"
        run(compiler, *bare, "-xc++", "-", "-xnone", "-o", output, *flags, input=source)
        return output

    return build


@pytest.fixture(scope="session")
def elf(clang):
    """A tiny library for this machine that needs `needs` and nothing else."""
    if sys.platform != "linux":
        pytest.skip("the verdicts on ELF files are compared with Linux's loader")

    def build(output, source="", needs=(), rpath=None, flags=(), tags="disable", shared=True):
        flags = [*flags, "-fPIC", f"-Wl,--{tags}-new-dtags,--no-as-needed,--allow-shlib-undefined"]
        flags += ["-shared", f"-Wl,-soname,{output.name}"] if shared else []
        flags += [] if rpath is None else [f"-Wl,-rpath={rpath}"]
        return clang(output, source, *flags, *needs)

    return build


@pytest.fixture(scope="session")
def program(elf):
    """A tiny program that exits with 0 if the loader can start it."""
    libc = re.search(r"/\S*/libc[.-][^/\s]*$", Path("/proc/self/maps").read_text(), re.MULTILINE)[0]
    flags = [f"-Wl,--dynamic-linker={lief.parse(sys.executable).interpreter}"]
    start = """extern "C" {
        extern void (*__init_array_start[])(), (*__init_array_end[])(), _exit(int);
        void _start() { for (auto next = __init_array_start; next != __init_array_end;) (*next++)(); _exit(0); }
    }"""

    def build(output, source="", needs=(), **options):
        return elf(output, source + start, [*needs, libc], flags=flags, shared=False, **options)

    return build


@pytest.fixture(scope="session")
def dylib(clang):
    def build(output, source="", *flags, name=None, arch="arm64"):
        name = name or f"@loader_path/{output.name}"
        return clang(output, source, f"--target={arch}-apple-macos11", "-shared", "-install_name", name, *flags)

    return build


@pytest.fixture(scope="session")
def dll(clang):
    """A tiny Windows library that exports a function of its own name, and calls those of `needs`."""

    def build(output, source="", needs=()):
        def function(file):
            return re.sub(r"\W", "_", file.stem)

        source += "".join(f"__declspec(dllimport) void {function(file)}();" for file in needs)
        calls = "".join(f"{function(file)}();" for file in needs)
        source += f"__declspec(dllexport) void {function(output)}() {{ {calls} }}"
        imports = (file.with_suffix(".lib") for file in needs)
        return clang(output, source, "--target=x86_64-windows-msvc", "-shared", "-Wl,-noentry", *imports)

    return build
