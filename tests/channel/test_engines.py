"""Engines with async tasks come and go."""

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
