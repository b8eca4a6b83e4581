"""The rules of the layout, on the files that ship."""

import collections
import json
import re

import lief
import pytest
from conda_package_streaming.package_streaming import stream_conda_info

import licences
from mlir_linkcheck import check_paths
from support import BUILD, CHANNEL, MAJOR, PLATFORM, RECIPE, SOVERSION, VERSION

LIBRARIES = ("MLIR", "MLIRExecutionEngineShared", "MLIR-C")
STAND_IN = "-libllvm_"
MARKER = {"mlir-assertions"} if RECIPE.assertions else set()


@pytest.fixture(scope="module")
def contents():
    """The info/ files of each package of this release, for one Python."""
    packages = {}
    for file in CHANNEL.glob(f"{PLATFORM}/*-{VERSION}-*{BUILD}.conda"):
        info = {
            member.name: tar.extractfile(member).read() for tar, member in stream_conda_info(file) if member.isfile()
        }
        # One package has a second build, which is empty.
        packages[json.loads(info["info/index.json"])["name"] + STAND_IN * (STAND_IN in file.name)] = info
    assert (packages.pop("mlir-assertions", None) is not None, len(packages)) == (RECIPE.assertions, 15)
    return packages


def paths(info):
    return [entry["_path"] for entry in json.loads(info["info/paths.json"])["paths"]]


def test_each_file_has_one_owner(contents):
    owned = {(name.removesuffix(STAND_IN), path) for name, info in contents.items() for path in paths(info)}
    counts = collections.Counter(path for _, path in owned)
    assert [path for path, count in counts.items() if count > 1] == []
    assert [path for path in counts if re.search(r"/mlir/_?jit\b", path)] == []
    assert [path for path in paths(contents["mlir-python-bindings"]) if "conda/test-files" not in path] == []


def test_each_package_declares_and_carries_the_licences_of_what_it_contains(contents):
    for name, info in contents.items():
        parts = licences.OURS if "llvm-link" in name else licences.COMPILED
        parts = parts | licences.NANOBIND if name == "mlir-python" else parts
        text = "".join(data.decode() for path, data in info.items() if path.startswith("info/licenses/"))
        assert licences.lacking(parts, json.loads(info["info/about.json"])["license"], text) == [], name


def test_only_archives_of_other_code_ship(contents):
    archives = {
        path.removeprefix("lib/libMLIR").removesuffix(".a")
        for info in contents.values()
        for path in paths(info)
        if path.endswith(".a")
    }
    assert archives == {"CAPIImports", "JitRunner", "MlirOptMain", "SparseTensorRuntime", "TableGen", "TblgenLib"}


def test_one_copy_of_everything_that_python_and_the_tools_load(user):
    report = check_paths([user.prefix])
    # The assertions build brings llvm-symbolizer: conda-forge's libLLVM, and two programs that have a static one.
    others = f"bin/llvm-exegesis-{MAJOR}", f"bin/llvm-tblgen-{MAJOR}", f"lib/libLLVM.so.{SOVERSION}"
    theirs = {f"{user.prefix}/{file}" for file in others if RECIPE.assertions}
    # Python's Tk gets a note on a machine without libX11.
    kinds = [found.kind for found in report.findings if (found.kind, found.severity) != ("missing-library", "note")]
    assert (sorted(kinds), report.unreadable) == (["sealed-copy", "separate-copy"] * bool(theirs), [])
    copies = {key: [file for file in files if file not in theirs] for key, files in report.copies.items()}
    assert {key: [file.rpartition("/")[2] for file in files] for key, files in copies.items()} == {
        key: [f"lib{name}.so.{SOVERSION}"]
        for key, name in zip(("llvm", "mlir", "execution-engine", "c-api"), ("LLVM", *LIBRARIES), strict=True)
    }


@pytest.mark.parametrize("name", LIBRARIES)
def test_symbols_are_versioned_and_none_is_unique(user, name):
    library = lief.ELF.parse(user.prefix / f"lib/lib{name}.so.{SOVERSION}")
    defined = [symbol for symbol in library.dynamic_symbols if symbol.shndx]
    assert {symbol.symbol_version.symbol_version_auxiliary.name for symbol in defined} == {f"MLIR_{SOVERSION}"}
    assert lief.ELF.Symbol.BINDING.GNU_UNIQUE not in {symbol.binding for symbol in defined}

    # The linker folds identical sections; identities must stay apart.
    identities = [
        symbol.value for symbol in defined if "TypeIDResolver" in symbol.name and symbol.name.endswith("2idE")
    ]
    assert len(set(identities)) == len(identities)
    assert name != "MLIR" or len(identities) > 2000


def test_binaries_run_on_old_glibc(user):
    for name, record in user.packages().items():
        for file in record["files"] if "mlir" in name else ():
            if lief.is_elf(str(user.prefix / file)) and not (user.prefix / file).is_symlink():
                config = lief.ELF.ParserConfig()
                config.parse_relocations = False
                needs = lief.ELF.parse(user.prefix / file, config).symbols_version_requirement
                versions = [entry.name for need in needs for entry in need.get_auxiliary_symbols()]
                assert max([int(v.split(".")[1]) for v in versions if v.startswith("GLIBC_2")], default=0) <= 17, file


def test_the_runtime_needs_neither_mlir_nor_llvm(contents):
    index = json.loads(contents[f"libmlir-runtime{MAJOR}"]["info/index.json"])
    assert {spec.split()[0] for spec in index["depends"] if "mlir" in spec or "llvm" in spec} == MARKER


def test_the_gpu_runtimes_are_one_file_each_and_need_little(contents):
    toolchain = {"__glibc", "libgcc", "libstdcxx", *MARKER}
    for api, driver in (("cuda", "__cuda"), ("vulkan", "libvulkan-loader")):
        info = contents[f"libmlir-{api}-runtime{MAJOR}"]
        files = [path for path in paths(info) if "conda/test-files" not in path]
        assert files == [f"lib/libmlir_{api}_runtime.so.{SOVERSION}"]
        assert {spec.split()[0] for spec in json.loads(info["info/index.json"])["depends"]} - toolchain == {driver}


def test_nothing_else_depends_on_a_gpu(contents):
    for name, info in contents.items():
        index = json.loads(info["info/index.json"])
        specs = f"{index['depends']} {index.get('constrains')} {info.get('info/run_exports.json')}"
        assert ("cuda" in specs, "vulkan" in specs) == ("cuda" in name, "vulkan" in name), specs


def test_run_exports_name_the_libraries(contents):
    for name in ("libmlir", "mlir"):
        exports = json.loads(contents[name]["info/run_exports.json"])["weak"]
        libraries = {f"libmlir{part}{MAJOR}" for part in ("", "-c", "-execution-engine", "-runtime")}
        assert {spec.split()[0] for spec in exports} == libraries | (
            {f"libmlir-llvm{MAJOR}", *MARKER} if name == "mlir" else set()
        )


def test_only_the_assertions_build_and_the_stand_in_are_ranked_down(contents):
    for name, info in contents.items():
        features = re.findall(r"[\w-]+", json.loads(info["info/index.json"]).get("track_features", ""))
        assert len(features) == RECIPE.assertions + (STAND_IN in name), name


def test_the_test_tools_are_small_and_nobody_elses(contents, developer):
    files = json.loads(contents["mlir-test-tools"]["info/paths.json"])["paths"]
    assert sum(file["size_in_bytes"] for file in files) < 5e6
    tools = {f"bin/{name}" for name in ("FileCheck", "not", "count", "split-file")}
    assert tools <= set(paths(contents["mlir-test-tools"]))
    installed = developer.packages()
    assert {"llvmdev", "llvm-tools"} <= installed.keys()
    assert [name for name, record in installed.items() if tools.intersection(record["files"])] == ["mlir-test-tools"]
