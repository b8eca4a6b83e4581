"""The releases that people read: a version's permanent one, and its rolling one.

Each is filled as a draft, which no user sees. So a published release always has all its files, and its tag's commit.
"""

from collections.abc import Sequence
from pathlib import Path

from feedstock.errors import Failure
from feedstock.release.github import GitHub, Row


def _existing(github: GitHub, tag: str) -> tuple[Row | None, list[Row]]:
    """The published release, and the drafts that failed runs have left."""
    releases = [release for release in github.releases() if release["tag_name"] == tag]
    drafts = [release for release in releases if release["draft"]]
    return next((release for release in releases if not release["draft"]), None), drafts


def _draft(github: GitHub, tag: str, files: Sequence[Path], notes: str, prerelease: bool) -> Row:
    draft = github.create(tag, notes, draft=True, prerelease=prerelease)
    for file in files:
        github.upload(draft, file.name, file)
    return draft


def _delete(github: GitHub, releases: Sequence[Row]) -> None:
    for release in releases:
        github.call("DELETE", f"releases/{release['id']}")


def _commit(github: GitHub, tag: str) -> str | None:
    refs = github.call("GET", f"git/matching-refs/tags/{tag}")
    return next((ref["object"]["sha"] for ref in refs if ref["ref"] == f"refs/tags/{tag}"), None)


def permanent(github: GitHub, tag: str, files: Sequence[Path], notes: str) -> None:
    published, drafts = _existing(github, tag)
    if published is None:
        github.edit(_draft(github, tag, files, notes, prerelease=False), draft=False)
    else:
        print(f"{tag} has its release already, which stays as it is.")
    _delete(github, drafts)


def rolling(github: GitHub, tag: str, files: Sequence[Path], notes: str, commit: str) -> None:
    old, drafts = _existing(github, tag)
    before = _commit(github, tag)
    new = _draft(github, tag, files, notes, prerelease=True)
    try:
        # The old release is hidden first, because a tag that has moved may not be allowed to move back.
        if old:
            github.edit(old, draft=True)
        if before:
            github.call("PATCH", f"git/refs/tags/{tag}", sha=commit, force=True)
        else:
            github.call("POST", "git/refs", ref=f"refs/tags/{tag}", sha=commit)
        github.edit(new, draft=False)
    except Failure as error:
        # A request whose answer was lost may have taken effect, so the tag says which release to show.
        if _commit(github, tag) != commit:
            if old:
                github.edit(old, draft=False)
            _delete(github, [new])
            raise Failure(
                f"{error}\nThe site has the new files, but '{tag}' stays as it was. GitHub refuses to move a tag "
                "once main has other workflows than its commit; the run of main's newest commit will move it."
            ) from None
        if old:
            github.edit(old, draft=True)
        github.edit(new, draft=False)
    _delete(github, [*drafts, *([old] if old else [])])
