"""Plug-ins in mlir-opt and in Python. They are built with NDEBUG, whichever build of MLIR is under test."""

import pytest

from support import CLANG, LINK, PROGRAMS, run

USE = """
import pathlib, sys
from mlir import ir, passmanager
from mlir.distribution import load_plugin
for path in (sys.argv[1], pathlib.Path(sys.argv[1]).absolute()):
    load_plugin(path, *sys.argv[4:])
with ir.Context():
    module = ir.Module.parse(sys.argv[2])
    passmanager.PassManager.parse(f"builtin.module({sys.argv[3]})").run(module.operation)
print(module)
"""
LOAD = "import sys; from mlir.distribution import load_plugin; load_plugin(*sys.argv[1:])"
GUEST = '"guest.op"() : () -> ()'
INFO = "struct { int api; char *name, *version; void *callback; } mlirGetPassPluginInfo()"


@pytest.fixture(scope="module")
def plugins(developer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plug-ins größe")
    developer.shell(
        f"""{CLANG} -std=c++17 -w -DNDEBUG -fPIC -c '{PROGRAMS}/plugin.cpp' -I"$CONDA_PREFIX/include"
        $CXX plugin.o -shared -o linked.so {LINK}
        $CXX plugin.o -shared -o unlinked.so""",
        cwd=folder,
    )
    return folder


@pytest.mark.parametrize(
    ("file", "source", "passes", "kind"),
    [
        ("linked.so", GUEST, "stamping", []),
        ("unlinked.so", GUEST, "stamping", []),
        ("linked.so", GUEST, "stamp", ["dialect"]),
        ("linked.so", "", "stamping", ["pass"]),
    ],
)
def test_its_passes_run_by_name(user, plugins, file, source, passes, kind):
    assert "guest.stamp = 42" in user.python("-c", USE, file, source, passes, *kind, cwd=plugins).stdout


@pytest.mark.parametrize(("kind", "lacking"), [("pass", "unregistered dialect"), ("dialect", "'stamping' does not")])
def test_a_kind_leaves_the_other_out(user, plugins, kind, lacking):
    assert lacking in user.python("-c", USE, plugins / "linked.so", GUEST, "stamping", kind, check=False).stderr


def test_mlir_opt_loads_it(user, plugins):
    options = f"--load-dialect-plugin={plugins}/linked.so", "--pass-pipeline=builtin.module(stamp)"
    assert (
        "guest.stamp = 42" in run(user.prefix / "bin/mlir-opt", *options, "--mlir-pass-statistics", input=GUEST).stdout
    )


@pytest.mark.parametrize(
    ("source", "reason", "in_mlir_opt"),
    [
        ("extern int absent; int *use = &absent;", "undefined symbol: absent", None),
        ("extern int _ZN4mlir6absentE; int *use = &_ZN4mlir6absentE;", "undefined symbol: _ZN4mlir6absentE", None),
        ("", "does not export mlirGetDialectPluginInfo or mlirGetPassPluginInfo", "entry point not found"),
        (INFO + " { return (typeof(mlirGetPassPluginInfo())){7}; }", "has version 7 of the", "Got version 7"),
        (INFO + " { return (typeof(mlirGetPassPluginInfo())){1}; }", "gives no callback", "Empty entry callback"),
    ],
)
def test_a_failure_gives_its_reason(user, developer, tmp_path, source, reason, in_mlir_opt):
    developer.shell("$CC -shared -fPIC -xc - -o bad.so", input=source, cwd=tmp_path)
    said = user.python("-c", LOAD, "bad.so", cwd=tmp_path, check=False).stderr.splitlines()[-1]
    assert said.startswith("ImportError: cannot load the plug-in bad.so: ")
    assert reason in said
    tool = user.prefix / "bin/mlir-opt", f"--load-pass-plugin={tmp_path}/bad.so"
    assert (in_mlir_opt or reason) in run(*tool, input="", check=False).stderr


def test_what_is_no_plug_in_of_this_mlir(user, developer, tmp_path):
    (tmp_path / "text.so").write_text("text" * 100)
    developer.shell(
        """$CC -shared -xc /dev/null -Wl,-soname,libMLIR.so.9.1 -o libother.so
        $CC -shared -Wl,--no-as-needed libother.so -o old.so""",
        cwd=tmp_path,
    )
    for arguments, reason in (
        (["absent.so"], "absent.so: No such file"),
        (["."], "Is a directory"),
        (["text.so"], "invalid ELF header"),
        (["old.so"], "it needs libMLIR.so.9.1, but this process has libLLVM"),
        (["old.so", "passes"], "ValueError: kind must be"),
    ):
        assert reason in user.python("-c", LOAD, *arguments, cwd=tmp_path, check=False).stderr
