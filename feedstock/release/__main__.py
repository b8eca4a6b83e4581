"""The workflows' commands. publish.sh gives the first two their arguments."""

import argparse
import sys
from pathlib import Path

from feedstock.cache import ROOT
from feedstock.errors import reporting
from feedstock.release.github import GitHub
from feedstock.release.publishing import Run


def _main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("release", "channel", "site"))
    parser.add_argument("folder", type=Path)
    for name in ("--ref", "--commit", "--major", "--tag", "--rolling"):
        parser.add_argument(name)
    chosen = parser.parse_args()
    github = GitHub.from_environment()
    if chosen.command == "site":
        from feedstock.release import hosting

        hosting.write(github, chosen.folder)
        return 0
    run = Run(github, ROOT, chosen.ref, chosen.commit, chosen.major, chosen.tag)
    if chosen.command == "release":
        run.release(chosen.folder, chosen.rolling)
    else:
        run.channel(chosen.folder)
    return 0


if __name__ == "__main__":
    sys.exit(reporting(_main))
