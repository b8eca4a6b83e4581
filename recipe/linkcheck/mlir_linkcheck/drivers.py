"""The OpenCL and Vulkan drivers that a prefix registers. No file needs them: a loader opens them by name."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def registered(prefix: Path) -> Iterator[Path]:
    """A driver whose manifest cannot be read is skipped, as its loader would skip it."""
    for manifest in sorted(prefix.glob("etc/OpenCL/vendors/*.icd")):
        with suppress(OSError):
            if manifest.is_file():
                yield prefix / "lib" / os.fsdecode(manifest.read_bytes().strip())
    for manifest in sorted(prefix.glob("*/vulkan/icd.d/*.json")):
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            if manifest.is_file():
                name = json.loads(manifest.read_bytes())["ICD"]["library_path"]
                yield (manifest.parent if "/" in name else prefix / "lib") / name
