"""Engines come and go, with async tasks, and while the process exits or forks."""

import pytest

from support import PROGRAMS

SCENARIOS = [
    "any_order",
    "any_thread",
    "waits_for_its_own_tasks",
    "does_not_wait_for_a_neighbour",
    "destroyed_by_a_task",
    "destroyed_by_its_own_task",
    "waits_for_a_parked_task",
    "keeps_the_code_of_a_task_that_only_the_host_can_wake",
    "did_not_list_the_runtime",
    "alive_at_exit",
    "in_a_callback_that_never_ends",
]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_async_engines(user, scenario):
    assert user.python(PROGRAMS / "engines.py", scenario, timeout=120).stderr == ""


def test_a_callback_finishes_before_the_interpreter_exits(user):
    done = user.python(PROGRAMS / "engines.py", "in_a_callback_at_exit", timeout=120)
    assert (done.stdout, done.stderr) == ("finished\n", "")


@pytest.mark.parametrize("step", ["create", "look_up", "dump", "destroy", "call_back"])
def test_python_exits_while_a_daemon_thread_uses_an_engine(user, step):
    done = user.python(PROGRAMS / "engine_exits.py", step, timeout=120)
    assert (done.stdout, done.stderr) == ("working\n", "")


def test_the_exit_waits_for_a_compile(user):
    done = user.python(PROGRAMS / "engine_exits.py", "compile_for_long", timeout=120)
    assert (sorted(done.stdout.split()), done.stderr) == (["compiled", "working"], "")


def test_an_exit_handler_can_wait_for_a_thread_that_uses_an_engine(user):
    done = user.python(PROGRAMS / "engine_exits.py", "joined_late", timeout=120)
    assert (done.stdout, done.stderr) == ("working\njoined\n", "")


@pytest.mark.slow
def test_a_constructor_that_never_returns_does_not_hang_the_exit(user):
    done = user.python(PROGRAMS / "engine_exits.py", "never_return", timeout=120)
    assert (done.stdout, done.stderr) == ("working\n", "")


@pytest.mark.parametrize(
    "scenario",
    ["after_tasks", "during_tasks", "with_a_parked_task", "with_a_task_that_stays_behind", "during_a_compile"],
)
def test_a_forked_child_uses_engines(user, scenario):
    assert user.python(PROGRAMS / "engine_forks.py", scenario, timeout=120).stderr == ""
