"""Which tests run where, and what they see of the caller. A script plays each environment's Python."""

import pytest

from feedstock import options, suites, variables
from feedstock.suites import Suite
from support import ROOT


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the exit status, and pytest's arguments for each suite that ran."""
    monkeypatch.chdir(ROOT)

    def run(*arguments, statuses=(0, 0)):
        planned = []
        for (name, paths), status in zip({"a": ("tests/driver",), "b": ("recipe/jit",)}.items(), statuses, strict=True):
            python = tmp_path / name / "bin/python"
            python.parent.mkdir(parents=True)
            python.write_text(f'#!/bin/sh\nshift 3; echo "$@" >"$0.said"; exit {status}\n')
            python.chmod(0o755)
            planned.append(Suite(name, paths, lambda prefix=tmp_path / name: prefix))
        status = suites.run(planned, arguments, tmp_path / "scratch")
        said = {file.parts[-3]: file.read_text().strip() for file in tmp_path.glob("*/bin/python.said")}
        return status, {name: text.replace(f"{ROOT}/", "") for name, text in said.items()}

    return run


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", {"a": "tests/driver", "b": "recipe/jit"}),
        ("-k tests", {"a": "tests/driver -k tests", "b": "recipe/jit -k tests"}),
        ("-x tests", {"a": "tests/driver -x"}),
        ("recipe/jit/tests/test_calls.py::one[a/b] -q", {"b": "recipe/jit/tests/test_calls.py::one[a/b] -q"}),
    ],
)
def test_a_path_chooses_its_suite_and_options_go_to_each(run, arguments, expected):
    assert run(*arguments.split()) == (0, expected)


@pytest.mark.parametrize(("statuses", "expected"), [((1, 0), 1), ((5, 0), 0), ((5, 5), 5), ((0, 2), 2)])
def test_every_suite_runs_and_any_failure_counts(run, statuses, expected):
    status, said = run(statuses=statuses)
    assert (status, sorted(said)) == (expected, ["a", "b"])


def test_exit_first_stops_at_the_suite_that_fails(run):
    assert run("-x", statuses=(1, 0)) == (1, {"a": "tests/driver -x"})


def test_a_folder_with_no_tests_is_a_failure(run):
    assert run("docs") == (5, {})


@pytest.mark.parametrize(
    ("line", "config", "rest"),
    [
        ("--test -k a --mlir 22 -x", None, ["-k", "a", "-x"]),
        ("linux_64_ --test recipe/jit", "linux_64_", ["recipe/jit"]),
        ("--lint tests", None, ["tests"]),
        ("--test -- --debug", None, ["--debug"]),
    ],
)
def test_further_arguments_are_pytests(line, config, rest):
    chosen = options.parse(line.split())
    assert (chosen.config, chosen.pytest, chosen.debug) == (config, rest, False)


def test_the_callers_variables_do_not_reach_the_tests():
    network = {"https_proxy": "a", "SSL_CERT_FILE": "b", "PIP_INDEX_URL": "c"}
    others = "MLIR_MAJOR", "GITHUB_REF", "PYTHONOPTIMIZE", "PYTEST_ADDOPTS", "CXXFLAGS", "PIP_USER", "GIT_DIR", "LC_ALL"
    assert variables.for_tests(network | dict.fromkeys(others, "1")) == variables.for_tests({}) | network
