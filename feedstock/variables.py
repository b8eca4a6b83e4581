"""The caller's variables that the tests see: where things are, and how the network is reached."""

import os
import re
from collections.abc import Mapping

_KEPT = re.compile(
    r"PATH|HOME|USER|LOGNAME|TERM|COLUMNS|NO_COLOR|TMPDIR|XDG_CACHE_HOME|RATTLER_\w+|MLIR_TEST_\w+"
    r"|(?i:(http|https|all|no)_proxy)|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NETRC|APT_CONFIG|HF_\w+"
    r"|(PIP|UV)_(\w*INDEX\w*|FIND_LINKS|\w*CERT|PROXY|TRUSTED_HOST|\w*TIMEOUT|CONFIG_FILE)"
    # Which GPU the CUDA tests get, and where its driver is.
    r"|CUDA_VISIBLE_DEVICES|LD_LIBRARY_PATH"
)
_FIXED = {"LC_ALL": "C.UTF-8", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PYTHONNOUSERSITE": "1"}


def for_tests(variables: Mapping[str, str]) -> dict[str, str]:
    return {**{name: value for name, value in variables.items() if _KEPT.fullmatch(name)}, **_FIXED}


def isolate() -> None:
    """This process and its children keep only those variables."""
    kept = for_tests(os.environ)
    os.environ.clear()
    os.environ.update(kept)
