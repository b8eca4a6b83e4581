"""What mlir.jit exports runs where there is no compiler."""

import pytest

from support import MAJOR, PROGRAMS, SOVERSION, run

EXPECTED = "1 2 3 15 27 39 \nsizes do not fit 'linalg.matmul\n3 0 3 0, 3 1 42\n"


@pytest.mark.parametrize(
    "language, threads, extras",
    [("$CC -std=c99", 1, []), pytest.param("$CXX -x c++", 2, ["llvm-openmp"], marks=pytest.mark.slow)],
)
def test_a_program_needs_only_the_runtime_package(user, developer, environment, tmp_path, language, threads, extras):
    runtime = environment(f"jit-runtime-{threads}", f"libmlir-runtime{MAJOR}", *extras)
    ours = {name for name in runtime.packages() if "mlir" in name or "llvm" in name} - {"mlir-assertions"}
    assert ours == {f"libmlir-runtime{MAJOR}", *extras}
    user.python(PROGRAMS / "jit/export.py", threads, cwd=tmp_path)
    libraries = f"-l:libmlir_async_runtime.so.{SOVERSION}" + " -lomp" * bool(extras)
    developer.shell(
        f"""{language} -Wall -Wextra -Werror -I. "$SOURCE" -x none ./*.o -o program \
            -L"$LIB" -Wl,-rpath,"$LIB" -Wl,--allow-shlib-undefined {libraries} -lm -lpthread""",
        cwd=tmp_path,
        env={"SOURCE": PROGRAMS / "jit/export.c", "LIB": runtime.prefix / "lib"},
    )
    assert run(tmp_path / "program").stdout == EXPECTED
    loaded = run(tmp_path / "program", env={"LD_TRACE_LOADED_OBJECTS": 1}).stdout
    assert f"{runtime.prefix}/lib/libmlir_async_runtime" in loaded
    assert str(developer.prefix) not in loaded
