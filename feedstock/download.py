"""Fetch LLVM's release tarball from upstream."""

import http.client
import shutil
import urllib.request
from pathlib import Path

from feedstock.errors import Failure


def from_upstream(url: str, folder: Path) -> Path:
    file = folder / url.rpartition("/")[2]
    try:
        with urllib.request.urlopen(url, timeout=20) as response, file.open("wb") as stream:
            shutil.copyfileobj(response, stream)
    except (OSError, http.client.HTTPException) as error:
        raise Failure(f"{url}: {error}") from None
    return file
