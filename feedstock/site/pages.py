"""The site's indexes, and the commands that install from it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from urllib.parse import quote

from feedstock.site.catalogue import WHEELS, Catalogue, File, newest


def commands(address: str, files: Sequence[File], links: str | None = None) -> list[str]:
    """What installs the newest bindings among `files`. With `links`, pip also gets a line for that folder."""
    bindings = newest(file for file in files if file.record.get("name") == "mlir-python")
    majors = sorted({file.record["version"].partition(".")[0] for file in bindings}, key=int)
    lines = [f"conda install -c {address} -c conda-forge mlir-python={major}" for major in majors]
    versions = [file.name.split("-")[1] for file in files if file.name.startswith("mlir_python-")]
    sources = [f"--extra-index-url {address}/simple", *([f"--find-links {links}"] if links else [])]
    # PyPI accepts no version with a `+`, so a stranger's package of the same name cannot satisfy these pins.
    pins = {version.partition(".")[0]: version for version in versions if "+" in version}
    return lines + [f'pip install {source} "mlir-python=={pin}"' for pin in sorted(pins.values()) for source in sources]


def _html(title: str, lines: Iterable[str]) -> bytes:
    head = (
        f'<!DOCTYPE html>\n<html lang="en">\n<head><meta charset="utf-8"><title>{escape(title)}</title></head>\n<body>'
    )
    return "\n".join([head, *lines, "</body>\n</html>\n"]).encode()


def _link(text: str, target: str, python: str = "") -> str:
    requires = f' data-requires-python="{escape(python)}"' if python else ""
    return f'<a href="{escape(target)}"{requires}>{escape(text)}</a><br>'


def _simple_index(wheels: Sequence[File], store: str) -> Iterator[tuple[str, bytes]]:
    projects: dict[str, list[str]] = {}
    for wheel in wheels:
        project = wheel.name.partition("-")[0].lower().replace("_", "-").replace(".", "-")
        target = f"{store}/{quote(wheel.path)}#sha256={wheel.sha256}"
        projects.setdefault(project, []).append(_link(wheel.name, target, wheel.record["requires_python"]))
    for project, links in projects.items():
        yield f"simple/{project}/index.html", _html(project, links)
    yield "simple/index.html", _html("Wheels", (_link(project, f"{project}/") for project in sorted(projects)))


def subdirs(catalogue: Catalogue) -> list[str]:
    """noarch comes first: every channel must have it, and the platforms' packages need what it lists."""
    return ["noarch", *sorted({file.subdir for file in catalogue.files} - {"noarch", WHEELS})]


def render(catalogue: Catalogue, address: str, store: str | None = None) -> Iterator[tuple[str, bytes]]:
    """Each index, by its path in the site. `store` is the address of the files, if they are not in the site."""
    for subdir in subdirs(catalogue):
        files, info = catalogue.volume(subdir), {"subdir": subdir}
        if store and files:
            info["base_url"] = f"{store}/{files[0].folder}/"
        rows = {file.name: file.record for file in files}
        index = {"info": info, "packages": {}, "packages.conda": rows, "repodata_version": 1 + ("base_url" in info)}
        yield f"{subdir}/repodata.json", json.dumps(index).encode()
    yield from _simple_index([file for file in catalogue.files if file.subdir == WHEELS], store or "../..")
    body = [
        "<h1>MLIR for conda and pip</h1>",
        "<pre>" + escape("\n".join(commands(address, catalogue.files))) + "</pre>",
        "<p>Keep the version in pip's command: these names are not ours on PyPI.</p>",
        *(_link(subdir, f"{subdir}/repodata.json") for subdir in subdirs(catalogue)),
        _link(WHEELS, "simple/"),
    ]
    yield "index.html", _html("MLIR", body)
