import shutil
import sys
from pathlib import Path

import pytest

from support import ROOT, run


@pytest.mark.slow  # conda-smithy takes minutes over every variant of every output
def test_rerender_changes_nothing(tmp_path):
    clone = tmp_path / "mlir-feedstock"
    made = shutil.ignore_patterns(".git", ".dev", "build_artifacts*", "wheelhouse", ".*_cache", "__pycache__")
    shutil.copytree(ROOT, clone, ignore=made)
    for command in (["init"], ["add", "--all"], ["-c", "user.name=t", "-c", "user.email=t@invalid", "commit", "-m."]):
        run("git", *command, cwd=clone)
    pinning = Path(sys.prefix, "conda_build_config.yaml")
    run("conda-smithy", "rerender", "--no-check-uptodate", "-e", pinning, cwd=clone)
    assert run("git", "diff", "HEAD", cwd=clone).stdout == ""
    assert run("git", "status", "--porcelain", cwd=clone).stdout == ""
