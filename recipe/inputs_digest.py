"""Digest of the recipe files that go into the one compile.

rattler-build's staging cache ignores what scripts and patches contain. Passed as
MLIR_INPUTS_DIGEST, this value becomes part of its key. With a file as argument,
fails if that file records another digest, so that a stale compile is never packaged.
MLIR_VERSION and MLIR_BUILD_KIND choose the variant, whose own patches count too.
"""

import hashlib
import os
import sys
from pathlib import Path

INPUTS = ("*.sh", "cmake/**/*", "src/**/*", "patches/*")


def digest(recipe: Path, *own: str) -> str:
    """`own` are the variant's folders in patches/."""
    state, patterns = hashlib.sha256(), (*INPUTS, *(f"patches/{folder}/*" for folder in own))
    for path in sorted(path for pattern in patterns for path in recipe.glob(pattern) if path.is_file()):
        state.update(path.relative_to(recipe).as_posix().encode() + b"\0")
        state.update(hashlib.sha256(path.read_bytes()).digest())
    return state.hexdigest()


if __name__ == "__main__":
    major = os.environ.get("MLIR_VERSION", "").partition(".")[0]
    current = digest(Path(__file__).parent, *filter(None, (major, os.environ.get("MLIR_BUILD_KIND"))))
    if len(sys.argv) == 1:
        print(current)
    elif Path(sys.argv[1]).read_text().strip() != current:
        sys.exit(
            "error: the cached compile is older than a script, patch or CMake file.\n"
            "Delete build_cache/ in the output folder and build again."
        )
