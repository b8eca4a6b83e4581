"""Runs lit on upstream's tests, and reads what each RUN line did."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from support import PROGRAMS

# A diagnostic goes on to quote the source, where a comment may hold the same words.
ERROR = re.compile(r"^(?!//)(?=(?:\S.*?: )?(?:error: |Unknown command line argument)|\w+Error: )", re.MULTILINE)


@dataclass
class Step:
    """One command of a RUN line. Its stderr is kept only if the line failed."""

    arguments: list
    status: int
    stderr: str

    @property
    def program(self):
        return Path(self.arguments[0]).name

    def has(self, option):
        return any(argument.lstrip("-").startswith(option) for argument in self.arguments)

    @property
    def errors(self):
        """Each error with its notes, without FileCheck's dump of its input."""
        return ERROR.split(self.stderr.partition("\nInput file: ")[0])[1:]


@dataclass
class Line:
    where: str
    command: str
    status: int
    steps: list

    @property
    def crashed(self):
        """`not` turns a signal into exit status 1, but passes on LLVM's report."""
        return any(step.status < 0 or (step.status and "Stack dump:" in step.stderr) for step in self.steps)

    def describe(self):
        steps = (
            f"  {step.program}: exit {step.status}\n{step.stderr[:1500]}".rstrip()
            for step in self.steps
            if step.status or step.stderr
        )
        return "\n".join([f"  $ {self.command}", *steps])


@dataclass
class File:
    """`code` is lit's verdict; `output` is its reason where no line ran."""

    name: str
    code: str
    output: str
    lines: list


def read(report):
    return [
        File(
            test["name"].partition(" :: ")[2],
            test["code"],
            test["output"],
            [
                Line(**{**line, "steps": [Step(**step) for step in line["steps"]]})
                for line in test.get("metrics", {}).get("lines", [])
            ],
        )
        for test in json.loads(report.read_text())["tests"]
    ]


def run_lit(environment, source, folder, paths, *options):
    """Runs the files or folders of test/ that `paths` names, writing only in `folder`."""
    for program in ("lit.site.cfg.py", "lit_lines.py"):
        shutil.copy(PROGRAMS / program, folder)
    environment.python(
        *(source / "llvm/utils/lit/lit.py", "--quiet", "--ignore-fail", f"-Dsource={source}", *options),
        *("-o", folder / "report.json", *(folder / path for path in paths)),
    )
    return read(folder / "report.json")
