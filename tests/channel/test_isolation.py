"""Our libLLVM beside conda-forge's, and what the isolation must not cost those who link the libraries."""

import os
import re

import lief
import pytest

from channel.installers import channels
from support import CHANNEL, HARNESS, LINK, MAJOR, PROGRAMS, RECIPE, RELEASE_ONLY, SOVERSION, VERSION, Environment, run

NAME = f"libLLVM.so.{SOVERSION}"
OURS = f"lib/mlir{MAJOR}/{NAME}"
WHICH = "import harness; harness.check_square(); print(open('/proc/self/maps').read())"


def names(environment, *arguments):
    return set(environment.shell(" ".join(("llvm-nm --dynamic --just-symbol-name", *arguments))).stdout.split())


@pytest.mark.parametrize(
    "file", [OURS, *(f"lib/libMLIR{part}.so.{SOVERSION}" for part in ("", "ExecutionEngineShared"))]
)
def test_no_global_library_can_supply_its_code_or_vtables(user, file):
    library = lief.ELF.parse(user.prefix / file)
    assert lief.ELF.Symbol.BINDING.GNU_UNIQUE not in {symbol.binding for symbol in library.dynamic_symbols}
    own = [entry.symbol for entry in library.relocations if entry.has_symbol and entry.symbol.shndx]
    assert [symbol.name for symbol in own if symbol.is_function or symbol.name.startswith("_ZTV")] == []


def test_the_bindings_need_neither_conda_forges_llvm_nor_what_it_brings(environment):
    alone = environment("alone", "mlir-python").packages()
    # The assertions build brings llvm-symbolizer.
    assert (f"libllvm{MAJOR}" in alone, "libxml2" in alone) == (RECIPE.assertions,) * 2


def test_ours_is_loaded_where_both_are_installed(developer):
    assert not (developer.prefix / "lib" / NAME).is_symlink()
    assert set(re.findall(r"/.*libLLVM\S*", developer.python("-c", WHICH).stdout)) == {str(developer.prefix / OURS)}


def test_ours_has_all_that_conda_forges_binaries_import(developer):
    """Its strong symbols, and of the weak ones those that LLVM's own archives, Clang and lld leave undefined."""
    lib = '"$CONDA_PREFIX"/lib'
    strong = developer.shell(f"llvm-nm --dynamic --defined-only --no-weak {lib}/{NAME}").stdout
    wanted = set(re.findall(r" [BDRT] (\w+)@@", strong))
    imported = developer.shell(
        f"""llvm-nm --undefined-only --just-symbol-name --quiet {lib}/libLLVM*.a
        llvm-nm --undefined-only --just-symbol-name --dynamic {lib}/libclang-cpp.so.* {lib}/../bin/{{lld,opt,llc}}"""
    ).stdout
    theirs, ours = (
        {name.partition("@")[0] for name in names(developer, "--defined-only", f'"$CONDA_PREFIX"/{file}')}
        for file in (f"lib/{NAME}", OURS)
    )
    wanted |= theirs & {name.partition("@")[0] for name in imported.split()}
    assert len(wanted) > 30_000
    # No header declares the members of that class.
    assert sorted(name for name in wanted - ours - {"_init", "_fini"} if "WindowsManifestMergerImpl" not in name) == []


@pytest.fixture(scope="module")
def absolute_code(developer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    source = PROGRAMS / "copy_relocations.cpp"
    developer.shell(
        f"""$CXX -std=c++17 -w -DNDEBUG -fno-pie -c '{source}' -I"$CONDA_PREFIX/include" -o a.o""", cwd=folder
    )
    return folder / "a.o"


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_an_executable_with_copy_relocations(developer, absolute_code, tmp_path, linker):
    ours = f'-L"$CONDA_PREFIX/lib/mlir{MAJOR}" -Wl,-rpath,"$CONDA_PREFIX/lib/mlir{MAJOR}"'
    link = f"$CXX -no-pie -fuse-ld={linker} '{absolute_code}' {ours} {LINK.replace('-lLLVM', f'-l:{NAME}')}"
    printed = developer.shell(f"{link} && ./a.out && ldd a.out && llvm-readelf -r a.out", cwd=tmp_path).stdout
    assert str(developer.prefix / OURS) in printed
    copied = " ".join(line for line in printed.splitlines() if "_COPY" in line)
    assert [part for part in ("TypeIDResolver", "StringError2ID", "_ZTV") if part not in copied] == []


def test_a_program_linked_to_conda_forges_llvm_runs_without_that_package(developer, user, absolute_code, tmp_path):
    """As one from a package would: with lib/ alone on its run path."""
    (tmp_path / "lib").symlink_to(user.prefix / "lib")
    link = f"""$CXX -no-pie '{absolute_code}' -L"$CONDA_PREFIX/lib" -lMLIR -lLLVM -Wl,-rpath,'$ORIGIN/lib'"""
    printed = developer.shell(f"{link} && ./a.out && ldd a.out", cwd=tmp_path).stdout
    assert f"=> {tmp_path}/lib/{NAME}" in printed.replace("/./", "/")


@RELEASE_ONLY
@pytest.mark.slow
@pytest.mark.parametrize("tool", ["conda", "mamba", "micromamba"])
def test_the_link_makes_way_for_conda_forges_package(install, tmp_path, tool):
    made, where = Environment(tmp_path / "e"), ("-y", "-p", tmp_path / "e", *channels(CHANNEL))
    install(tool, "create", *where, f"mlir-python={VERSION}")
    assert os.path.samefile(made.prefix / "lib" / NAME, made.prefix / OURS)

    install(tool, "install", *where, f"llvm-tools={SOVERSION}")
    assert [name for name, record in made.packages().items() if f"lib/{NAME}" in record["files"]] == [f"libllvm{MAJOR}"]
    assert not os.path.samefile(made.prefix / "lib" / NAME, made.prefix / OURS)
    run(made.prefix / "bin/opt", "--version")
    made.python(HARNESS)
