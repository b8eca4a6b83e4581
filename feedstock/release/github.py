"""The calls to GitHub's REST API that a release needs."""

import http.client
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from feedstock.errors import Failure

Row = dict[str, Any]
"""A release or an asset, as the API describes it."""
_PAGE = 100


@dataclass(frozen=True)
class GitHub:
    api: str
    server: str
    repository: str
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> "GitHub":
        names = "GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GH_TOKEN"
        if missing := [name for name in names if not os.environ.get(name)]:
            raise Failure(f"this is a step of a workflow, and needs {', '.join(missing)}.")
        return cls(*(os.environ[name] for name in names))

    @property
    def downloads(self) -> str:
        """An asset's address is this, its release's tag and its name."""
        return f"{self.server}/{self.repository}/releases/download"

    @property
    def site(self) -> str:
        owner, name = self.repository.split("/")
        host = f"{owner.lower()}.github.io"
        return f"https://{host}" if name.lower() == host else f"https://{host}/{name}"

    @contextmanager
    def _open(self, method: str, url: str, data: Any, headers: Mapping[str, str]) -> Iterator[Any]:
        request = Request(url, data, dict(headers), method=method)
        # A download is redirected to another host, which must not get the token.
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=300) as response:
                yield response
        except HTTPError as error:
            raise Failure(f"{method} {url}: {error.code} {error.read().decode(errors='replace')}") from None
        except (OSError, http.client.HTTPException) as error:
            raise Failure(f"{method} {url}: {error}") from None

    def call(self, method: str, path: str, **fields: object) -> Any:
        url, data = f"{self.api}/repos/{self.repository}/{path}", json.dumps(fields).encode() if fields else None
        with self._open(method, url, data, {"Content-Type": "application/json"}) as response:
            return json.loads(response.read() or "null")

    def _all(self, path: str) -> Iterator[Row]:
        for page in count(1):
            rows = self.call("GET", f"{path}?per_page={_PAGE}&page={page}")
            yield from rows
            if len(rows) < _PAGE:
                return

    def releases(self) -> list[Row]:
        """With the drafts."""
        return list(self._all("releases"))

    def assets(self, release: Row) -> dict[str, Row]:
        """With those whose upload broke off: their `state` is not `uploaded`."""
        return {asset["name"]: asset for asset in self._all(f"releases/{release['id']}/assets")}

    def create(self, tag: str, notes: str, **fields: object) -> Row:
        # The target is a branch: GitHub refuses a release whose target has other workflows than main.
        return dict(
            self.call("POST", "releases", tag_name=tag, name=tag, body=notes, target_commitish="main", **fields)
        )

    def edit(self, release: Row, **fields: object) -> None:
        self.call("PATCH", f"releases/{release['id']}", tag_name=release["tag_name"], target_commitish="main", **fields)

    def upload(self, release: Row, name: str, file: Path) -> None:
        url, size = f"{release['upload_url'].partition('{')[0]}?name={quote(name)}", file.stat().st_size
        headers = {"Content-Type": "application/octet-stream", "Content-Length": str(size)}
        with file.open("rb") as stream, self._open("POST", url, stream, headers) as response:
            asset = json.load(response)
        if (asset["name"], asset["size"]) != (name, size):
            raise Failure(f"GitHub stored {name} as {asset['name']}, with {asset['size']} of its {size} bytes.")

    def download(self, asset: Row, target: Path) -> None:
        accept = {"Accept": "application/octet-stream"}
        with target.open("wb") as stream, self._open("GET", asset["url"], None, accept) as response:
            shutil.copyfileobj(response, stream)
        if target.stat().st_size != asset["size"]:
            raise Failure(f"the download of {asset['name']} broke off.")
