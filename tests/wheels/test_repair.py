"""mlir-repair-wheel, and linking against mlir-dev, on binaries of a few lines."""

import re

import pytest

from support import MAJOR
from wheels.projects import metadata, wheel_of
from wheels.venvs import INSTALL, WHEEL_VERSION, pin

pytestmark = pytest.mark.slow
SOURCES = {
    "outside.c": "int outside(void) { return 40; }",
    "inner.c": """#include <mlir-c/IR.h>
        int outside(void);
        int inner(void) { return outside() + 1 + mlirContextGetNumLoadedDialects(mlirContextCreate()); }""",
    "outer.c": "int inner(void); int outer(void) { return inner(); }",
    "main.c": '#include <stdio.h>\nint outer(void); int main(int n, char **a) { printf("%d %s", outer(), a[1]); }',
    "rival.c": "void abort(void); void mlirContextCreate(void) { abort(); }",
    "copier.c": "extern int shared; int main(void) { return shared; }",
    "shared.c": "int shared;",
    "identity.cpp": """#include <mlir/IR/BuiltinTypes.h>
        int main() {
          mlir::MLIRContext context;
          return !mlir::isa<mlir::IndexType>(mlir::Type(mlir::IndexType::get(&context)));
        }""",
}
SMALL = "gcc -shared -fPIC inner.c outside.c -I$P/include -L$P/lib -lMLIR-C -o tree/guest/libinner.so"


@pytest.fixture
def build(author, tmp_path):
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "tree/guest").mkdir(parents=True)
    return lambda script, **options: author.run("bash", "-ec", script, env={"P": author.mlir}, cwd=tmp_path, **options)


@pytest.fixture
def repair(author, tmp_path):
    def repair(*requirements, check=True):
        # By its path, as if the environment were not active.
        command = author.prefix / "bin/mlir-repair-wheel", wheel_of(tmp_path / "tree", *requirements)
        done = author.run(*command, env={"PATH": "/usr/bin"}, cwd=tmp_path, check=check)
        if check:
            return tmp_path / done.stdout.strip()
        assert (done.returncode, "Traceback" in done.stderr, (tmp_path / "wheelhouse").exists()) == (1, False, False)
        return done.stderr

    return repair


def test_any_layout_runs_and_is_isolated(build, repair, author, venv, tmp_path):
    deep, scripts = "tree/guest-1.data/platlib/guest/a/b c", "tree/guest-1.data/scripts"
    build(f"""mkdir -p '{deep}' {scripts} elsewhere
        gcc -shared outside.c -Wl,-soname,liboutside.so -o elsewhere/liboutside.so
        gcc -shared -fPIC inner.c -I$P/include -L$P/lib -lMLIR-C -Lelsewhere -loutside -o '{deep}/libinner.so' \
          -Wl,-rpath,$P/lib,-rpath,$PWD/elsewhere
        gcc -shared -fPIC outer.c -L'{deep}' -linner -o tree/libouter.so -Wl,-rpath,"$PWD/{deep}"
        gcc -no-pie main.c -Ltree -louter -Wl,-rpath,$PWD/tree -o {scripts}/guest-tool
        gcc -shared rival.c -o rival.so
        gcc -c outside.c -o tree/guest/object.o; chmod a-w tree/libouter.so""")
    wheel = repair("numpy")
    assert "manylinux" in wheel.name
    assert metadata(wheel).get_all("Requires-Dist") == ["numpy", f"mlir-libs=={WHEEL_VERSION}"]
    build("rm -r tree elsewhere")

    user = venv("guest größe", "--no-compile", wheel)
    for preloaded in ("", tmp_path / "rival.so"):
        assert user.run("guest-tool", "a b", env={"LD_PRELOAD": preloaded}).stdout == "42 a b"
    loaded = re.findall(r"=> (.*/lib(?:LLVM|MLIR|outside).*) \(", user.run("ldd", user.site / "libouter.so").stdout)
    assert [path.startswith(str(user.prefix)) for path in loaded] == [True] * 5
    # GNU ld still takes what was repaired, and so does the command.
    user.run("gcc", "main.c", f"-L{user.site}", "-louter", f"-Wl,-rpath,{user.site}", cwd=tmp_path)
    assert user.run(tmp_path / "a.out", "linked").stdout == "42 linked"
    again = author.run("mlir-repair-wheel", "-w", tmp_path / "again", wheel).stdout.strip()
    user.python("-m", "pip", *INSTALL, "--force-reinstall", "--no-deps", again)
    assert user.run("guest-tool", "again", env={"LD_PRELOAD": tmp_path / "rival.so"}).stdout == "42 again"


@pytest.mark.parametrize(
    ("written", "pinned"),
    [
        (["MLIR_Python[tools]>=21"], [f"MLIR_Python[tools]=={WHEEL_VERSION}"]),
        ([pin()], [pin()]),
        (['mlir-tools; extra == "a"'], [f'mlir-tools=={WHEEL_VERSION}; extra == "a"', f"mlir-libs=={WHEEL_VERSION}"]),
    ],
)
def test_each_requirement_on_our_wheels_becomes_exact(build, repair, written, pinned):
    build(SMALL)
    fields = metadata(repair(*written))
    assert fields.get_all("Requires-Dist") == pinned
    assert fields.get_payload(decode=True).decode() == "Größe\n\nRequires-Dist: text"


@pytest.mark.parametrize(
    ("script", "requirements", "message"),
    [
        (SMALL, ["mlir-python==20.1.0"], "it requires mlir-python==20.1.0, but mlir-dev is"),
        ("gcc -shared outside.c -o tree/guest/a.so", [], "none of its binaries links libMLIR"),
        (f"{SMALL}; truncate -s 5000 tree/guest/libinner.so", [], "guest/libinner.so is a damaged ELF file"),
        (f"{SMALL}; mkdir -p tree/guest-1.data; mv tree/guest tree/guest-1.data/data", [], "outside site-packages"),
        (
            f"{SMALL}; patchelf --replace-needed libMLIR-C-{MAJOR}w.so libMLIR-C.so.19.1 tree/guest/libinner.so",
            [],
            "it links MLIR 19",
        ),
        (
            "gcc -shared shared.c -o tree/libshared.so; gcc -no-pie -fno-pic copier.c -Ltree -lshared -o tree/tool",
            [],
            "tool: it has its own copy of shared. Compile it with -fPIC",
        ),
    ],
    ids=["pin", "no MLIR", "damaged", "data", "version", "copy"],
)
def test_what_cannot_work_is_refused(build, repair, script, requirements, message):
    build(script)
    assert message in repair(*requirements, check=False)


@pytest.mark.parametrize("name", ["absent-1-py3-none-any.whl", "text-1-py3-none-any.whl", "text"])
def test_a_file_that_is_no_wheel_is_named(author, tmp_path, name):
    if name.startswith("text"):
        (tmp_path / name).write_text("text")
    done = author.run("mlir-repair-wheel", name, cwd=tmp_path, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith(f"error: cannot repair {name}: ")


def test_an_executable_shares_a_types_identity_or_does_not_link(build):
    compile = "g++ -std=c++17 -w -DNDEBUG identity.cpp -I$P/include -L$P/lib -Wl,-rpath,$P/lib -lMLIR -lLLVM"
    build(f"{compile} -fPIC; ./a.out; rm a.out")
    done = build(f"{compile} -no-pie -fno-pic; ./a.out", check=False)
    assert done.returncode == 0 or "protected symbol" in done.stderr
