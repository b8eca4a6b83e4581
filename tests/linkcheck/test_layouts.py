import os
import shutil
import signal
import sys
import zipfile

import pytest

from linkcheck.fakes import OPEN_LLVM, SEALED_LLVM, UNIQUE
from support import BUILD, CHANNEL, MAJOR, SOVERSION, VERSION, run

CONDA_FLAGS = (
    '-std=c++17 -shared -DNDEBUG -I"$CONDA_PREFIX/include" -L"$CONDA_PREFIX/lib" -Wl,-rpath,"$CONDA_PREFIX/lib"'
)


PLUGIN = """
#include "llvm/IR/PrintPasses.h"
bool verbose() { return llvm::shouldPrintAfterAll(); }
"""


def loading(developer, plugin):
    """Python that loads `plugin` as a tool would, with libLLVM already in the global scope."""
    llvm = developer.prefix / f"lib/libLLVM.so.{SOVERSION}"
    return f"import ctypes; ctypes.CDLL('{llvm}', ctypes.RTLD_GLOBAL); ctypes.CDLL('{plugin}')"


@pytest.fixture(scope="module")
def static_support(compile_, tmp_path_factory):
    flags = f"{CONDA_FLAGS} -lLLVMCore -lLLVMSupport -lLLVMDemangle -Wl,--no-as-needed -lLLVM -s"
    return compile_(tmp_path_factory.mktemp("static") / "libplugin.so", PLUGIN, flags, compiler="$CXX")


def test_the_same_plugin_on_libllvm_alone_loads_and_is_clean(compile_, developer, linkcheck, tmp_path):
    plugin = compile_(tmp_path / "libplugin.so", PLUGIN, f"{CONDA_FLAGS} -lLLVM", compiler="$CXX")
    run(sys.executable, "-c", loading(developer, plugin))
    assert linkcheck(plugin).status == 0


def test_static_support_beside_libllvm_aborts_and_is_flagged(static_support, developer, linkcheck):
    done = run(sys.executable, "-c", loading(developer, static_support), check=False)
    assert done.returncode == -signal.SIGABRT
    assert "registered more than once" in done.stderr

    report = linkcheck(static_support)
    (finding,) = (found for found in report.findings if found["kind"] == "duplicate-llvm")
    assert (report.status, finding["severity"]) == (1, "error")
    assert [[os.path.basename(file) for file in chain] for chain in finding["chains"]] == [
        ["libplugin.so"],
        ["libplugin.so", f"libLLVM.so.{SOVERSION}"],
    ]


def test_an_import_that_aborts_is_explained(static_support, developer, linkcheck, tmp_path):
    (tmp_path / "plugin.py").write_text(loading(developer, static_support))
    report = linkcheck("--import", "json", "plugin", env={"PYTHONPATH": tmp_path})
    assert report.status == 1
    assert {"duplicate-llvm", "import-failed"} <= set(report.errors)
    assert {os.path.basename(file) for file in report.copies["llvm"]} == {"libplugin.so", f"libLLVM.so.{SOVERSION}"}


def test_a_hidden_stripped_mlir_inside_a_c_api_library(compile_, upstream, linkcheck, tmp_path):
    source = f"""
    #include "{upstream}/mlir/lib/IR/Verifier.cpp"
    extern "C" __attribute__((visibility("default"))) bool mlirOperationVerify(Operation *op) {{
      return succeeded(verify(op));
    }}"""
    flags = f"{CONDA_FLAGS} -fvisibility=hidden -s -lMLIR -lLLVM"
    report = linkcheck(compile_(tmp_path / "libMyCAPI.so", source, flags, compiler="$CXX"))
    assert (report.status, report.errors) == (1, ["duplicate-mlir"])


@pytest.mark.parametrize(("shipped", "error"), [(False, "missing-library"), (True, "duplicate-llvm")])
def test_a_macos_wheel(compile_, linkcheck, tmp_path, shipped, error):
    folder = tmp_path / "mlir/_mlir_libs"

    def dylib(name, source, needs=""):
        flags = f"-target arm64-apple-macos11 -fuse-ld=lld -nostdlib -shared -install_name @loader_path/{name}"
        return compile_(folder / name, source, f"{flags} {needs}")

    llvm = dylib("libLLVM.dylib", OPEN_LLVM)
    dylib("libmlir_async_runtime.dylib", "int start() { return 0; }", llvm)
    dylib("libMLIRPythonCAPI.dylib", SEALED_LLVM)
    with zipfile.ZipFile(tmp_path / "mlir.whl", "w") as wheel:
        for file in folder.iterdir():
            if shipped or file != llvm:
                wheel.write(file, file.relative_to(tmp_path))

    report = linkcheck(tmp_path / "mlir.whl")
    assert (report.status, report.errors) == (1, [error])
    assert "mlir.whl!mlir/_mlir_libs/libmlir_async_runtime.dylib" in [
        chain[0] for chain in report.findings[0]["chains"]
    ]


def test_macho_rpath(compile_, linkcheck, tmp_path):
    flags = "-target x86_64-apple-macos11 -fuse-ld=lld -nostdlib -shared"
    llvm = compile_(tmp_path / "lib/libLLVM.dylib", OPEN_LLVM, f"{flags} -install_name @rpath/libLLVM.dylib")
    user = compile_(tmp_path / "a/b.dylib", "", f"{flags} {llvm} -Wl,-rpath,@loader_path/../lib")
    assert linkcheck(user).copies == {"llvm": [str(llvm)]}


@pytest.mark.parametrize(("tags", "errors"), [("disable", []), ("enable", ["missing-library"])])
def test_rpath_is_inherited_and_runpath_is_not(elf, linkcheck, tmp_path, tags, errors):
    leaf = elf(tmp_path / "lib/libleaf.so")
    middle = elf(tmp_path / "lib/libmiddle.so", needs=[leaf])
    elf(tmp_path / "top/libtop.so", needs=[middle], rpath="${ORIGIN}/../lib", tags=tags)
    assert linkcheck(tmp_path).errors == errors


@pytest.mark.parametrize("rpath", ["/opt/build/lib", "$ORIGIN/../..", "lib"])
def test_a_run_path_that_leaves_the_prefix(elf, linkcheck, tmp_path, rpath):
    elf(tmp_path / "lib/liba.so", rpath=rpath)
    assert linkcheck(tmp_path).errors == ["run-path-leaves-prefix"]


def test_links_to_one_file_count_once(elf, linkcheck, tmp_path):
    library = elf(tmp_path / "libLLVM.so.1", OPEN_LLVM)
    (tmp_path / "libLLVM.so").symlink_to(library.name)
    os.link(library, tmp_path / "libLLVM-1.so")
    report = linkcheck(tmp_path)
    assert (report.status, report.binaries, report.findings) == (0, 1, [])
    shutil.copy(library, tmp_path / "libother.so")
    assert linkcheck(tmp_path).errors == ["duplicate-llvm"]


def test_sealed_copies_are_notes(elf, linkcheck, tmp_path):
    site = tmp_path / "lib/python3/site-packages"
    llvm = elf(tmp_path / "lib/libLLVM.so.1", OPEN_LLVM)
    elf(site / "one/ext.so", needs=[llvm], rpath="$ORIGIN/../../..")
    elf(site / "two/ext.so", SEALED_LLVM)
    elf(tmp_path / "bin/tblgen", OPEN_LLVM, flags="-no-pie")
    report = linkcheck(tmp_path)
    assert (report.status, report.notes) == (0, ["sealed-copy"])
    assert report.findings[0]["files"] == [str(tmp_path / "bin/tblgen"), str(site / "two/ext.so")]


def test_unique_symbols_join_two_packages(compile_, linkcheck, tmp_path):
    for name in ("one", "two"):
        library = tmp_path / f"lib/site-packages/{name}/ext.so"
        compile_(library, OPEN_LLVM + UNIQUE, "-shared -nostdlib -Wl,--no-undefined", compiler="$CXX")
    assert "shared-unique-symbols" in linkcheck(tmp_path).errors


def test_a_package_of_ours_is_clean_without_its_dependencies(linkcheck):
    (package,) = CHANNEL.glob(f"*/libmlir-c{MAJOR}-{VERSION}-{BUILD}.conda")
    report = linkcheck(package)
    assert (report.status, set(report.notes), list(report.copies)) == (0, {"missing-library"}, ["c-api"])
