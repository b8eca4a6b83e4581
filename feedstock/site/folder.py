"""--site: the site in a folder, with its files inside, for any web server."""

import shlex
import tempfile
from collections.abc import Iterable
from pathlib import Path

from feedstock.errors import Failure
from feedstock.site import pages
from feedstock.site.catalogue import Catalogue, describe
from feedstock.site.inputs import Inputs

_CATALOGUE = "catalogue.json"
_PREVIEW = "http://localhost:8000"


def _write(target: Path, content: bytes) -> None:
    """Whole or not at all, since the folder may be being served."""
    partial = target.with_name(f".{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        partial.write_bytes(content)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def load(site: Path) -> Catalogue:
    """The site's catalogue. Starts a site in a new or empty folder, and refuses any other."""
    file = site / _CATALOGUE
    if site.is_file() or (not file.exists() and any(site.glob("[!.]*"))):
        raise Failure(f"{site} is not a site, since it has no {_CATALOGUE}. Give --site a new or empty folder.")
    try:
        site.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=site).close()
    except OSError as error:
        raise Failure(f"the site cannot be written to {site}: {error.strerror}.") from None
    if not file.exists():
        _write(file, Catalogue().dump())
    return Catalogue.load(file)


def publish(site: Path, channel: Path, wheelhouse: Path, built: Iterable[Path], inputs: Inputs) -> str:
    """Adds all that the channel and the wheelhouse have. Only the files in `built` are known to come from `inputs`."""
    catalogue, known = load(site), {path.name for path in built}
    files = describe(channel, wheelhouse.glob("*.whl"), lambda path: inputs.of(path) if path.name in known else "")
    published, new = catalogue.settle(files)
    kept = {path: file for path, file in published.items() if file.sha256 != files[path].sha256}
    for path, file in (published | new).items():
        if path in new or not (path in kept or (site / file.path).exists()):
            _write(site / file.path, path.read_bytes())
    catalogue.files += new.values()
    if missing := [file.path for file in catalogue.files if not (site / file.path).exists()]:
        raise Failure(f"{site} has lost files that it published. Restore them: {', '.join(missing)}")
    _write(site / _CATALOGUE, catalogue.dump())
    for name, content in pages.render(catalogue, _PREVIEW):
        _write(site / name, content)
    lines = [
        f"Added {len(new)} files to the site, which now has {len(catalogue.files)}.",
        *(f"Kept the published {file.path}, in place of a later build of it." for file in kept.values()),
        *("", "Serve it with", f"  python3 -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(site))}"),
        *("and install with", *(f"  {line}" for line in pages.commands(_PREVIEW, catalogue.files)), ""),
    ]
    return "\n".join(lines)
