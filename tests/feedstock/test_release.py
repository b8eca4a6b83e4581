"""The release workflow's scripts, with a stand-in for `gh`."""

import os

import pytest
import yaml

from support import RECIPE, ROOT, VERSION, run

SCRIPTS = ROOT / ".github/scripts"
TAG = f"v{VERSION}-{RECIPE.context['build_number']}"


@pytest.fixture
def publish(tmp_path):
    (tmp_path / "channel/noarch").mkdir(parents=True)
    run(SCRIPTS / "pack.sh", tmp_path / "channel", tmp_path / "dist")
    gh, calls = tmp_path / "gh", tmp_path / "calls"
    gh.write_text(f'#!/bin/sh\necho "$1 $2 $3" >>"{calls}"\n[ "$2" != view ] || [ "$EXISTS" = True ]\n')
    gh.chmod(0o755)
    calls.touch()

    def call(ref, exists=False):
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GITHUB_REF": ref, "GITHUB_SHA": "abc", "EXISTS": exists}
        done = run(SCRIPTS / "publish.sh", tmp_path / "dist", env=env, check=False)
        return done.returncode, calls.read_text().splitlines()

    return call


def test_a_tag_makes_a_permanent_release(publish):
    assert publish(f"refs/tags/{TAG}") == (0, [f"release create {TAG}"])


def test_main_creates_the_rolling_release(publish):
    assert publish("refs/heads/main") == (0, ["release view rolling", "release create rolling"])


def test_main_refreshes_the_rolling_release(publish):
    calls = ["release view rolling", "release upload rolling", "api --method PATCH", "release edit rolling"]
    assert publish("refs/heads/main", exists=True) == (0, calls)


@pytest.mark.parametrize("ref", ["refs/tags/v1.0.0-1", "refs/heads/other"])
def test_nothing_else_is_released(publish, ref):
    assert publish(ref) == (1, [])


def test_a_damaged_archive_is_not_released(publish, tmp_path):
    (tmp_path / "dist/mlir-channel.tar").write_text("")
    assert publish("refs/heads/main") == (1, [])


def test_only_publishing_may_write_and_no_shell_line_takes_an_expression():
    writers = []
    for name in ("build", "lint", "release"):
        workflow = yaml.safe_load((ROOT / f".github/workflows/{name}.yml").read_text())
        assert workflow["permissions"] == {"contents": "read"}
        for key, job in workflow["jobs"].items():
            writers += [(key, job["needs"])] if "permissions" in job else []
            assert not [step for step in job.get("steps", []) if "${{" in step.get("run", "")]
    assert writers == [("publish", "verify")]
