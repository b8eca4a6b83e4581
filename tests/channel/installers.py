"""Asking an installer what it would do, and seeing what it did."""

import json

from support import HARNESS, Environment


def channels(folder):
    return "--override-channels", "-c", folder.as_uri(), "-c", "conda-forge"


def _is_of_a_build(name):
    return "mlir" in name and name != "mlir-jit"


def assert_working(prefix, build):
    made = Environment(prefix)
    assert {record["build"][-len(build) :] for name, record in made.packages().items() if _is_of_a_build(name)} == {
        build
    }
    made.python(HARNESS)


def solve(install, tmp_path, *arguments, tool="micromamba"):
    """The builds of MLIR's packages that the solver picks, or None if it finds no solution."""
    done = install(tool, "create", "--dry-run", "--json", "-y", "-p", tmp_path / "e", *arguments, check=False)
    answer = json.loads(done.stdout)
    if not answer.get("success"):
        assert answer.get("solver_problems"), done.stdout + done.stderr
        return None
    return {
        entry["name"]: entry["build_string"] for entry in answer["actions"]["LINK"] if _is_of_a_build(entry["name"])
    }
