"""The git work tree, which behaves alike under every user's configuration."""

import json
import os
import subprocess
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path

from feedstock.errors import Failure
from feedstock.patches.files import File, Files

_VARIABLES = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    **{f"GIT_{role}_{part}": "feedstock" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")},
}
# These are the repository's own, so they hold for the user's commands too. A header's line may start with `#`.
_SETTINGS = {"core.autocrlf": "false", "core.commentChar": ";", "core.excludesFile": os.devnull, "gc.auto": "0"}
_ATTRIBUTES = "* -text -ident !eol !filter !diff !merge !working-tree-encoding\n"


@dataclass(frozen=True)
class Record:
    """What `save` must know of `open`."""

    major: str
    keep_shared: bool
    digests: dict[str, str]
    """Of the recipe's files, as they were last opened or saved."""
    created: list[str]
    """The files that patches create. Any other file that upstream lacks belongs in src/."""


@dataclass(frozen=True)
class Tree:
    folder: Path

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | _VARIABLES
        command = "git", *arguments
        done = subprocess.run(command, cwd=self.folder, env=variables, input=stdin, capture_output=True, check=False)
        if done.returncode:
            raise Failure(f"git {arguments[0]} failed in {self.folder}:\n{done.stderr.decode(errors='replace')}")
        return done.stdout

    def names(self, command: str, *arguments: str) -> list[str]:
        return os.fsdecode(self.git(command, "-z", *arguments)).split("\0")[:-1]

    def initialise(self) -> None:
        self.git("init", "--template=", "--initial-branch=patches")
        for name, value in _SETTINGS.items():
            self.git("config", name, value)
        (self.folder / ".git/info").mkdir()
        (self.folder / ".git/info/attributes").write_text(_ATTRIBUTES)

    def commit(self, message: str) -> None:
        """Commits the whole folder."""
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--file=-", stdin=message.encode())

    def changed(self, commit: str, *options: str) -> list[str]:
        return self.names("diff-tree", "-r", "--name-only", *options, f"{commit}^", commit)

    def read(self, commit: str, paths: Collection[str]) -> Files:
        """Those of the files that the commit has."""
        rows = [row.split(maxsplit=3) for row in self.names("ls-tree", "-r", commit, "--", *paths)] if paths else []
        return {path: File(self.git("cat-file", "blob", blob), mode) for mode, _, blob, path in rows if path in paths}

    def recall(self) -> Record:
        file = self.folder / ".git/feedstock.json"
        if not file.is_file():
            raise Failure(f"{self.folder} was not made by `python -m feedstock.patches open`.")
        return Record(**json.loads(file.read_bytes()))

    def remember(self, record: Record) -> None:
        (self.folder / ".git/feedstock.json").write_text(json.dumps(asdict(record)))
