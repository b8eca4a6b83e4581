"""What a check finds, as text and as JSON."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal, get_args

# An error breaks whenever the files are used. A warning breaks under a condition that the files do not show.
Severity = Literal["note", "warning", "error"]


def gravity(severity: Severity) -> int:
    return get_args(Severity).index(severity)


class InputError(Exception):
    """Something that was asked for cannot be read."""


def printable(text: str) -> str:
    """A file name may hold line breaks, terminal escapes or bytes that are no text."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


@dataclass(frozen=True)
class Finding:
    severity: Severity
    kind: str
    message: str
    # One per file concerned: what loads what, ending in that file.
    chains: list[list[str]]
    fix: str

    @property
    def files(self) -> list[str]:
        return [chain[-1] for chain in self.chains]


@dataclass
class Report:
    binaries: int = 0
    copies: dict[str, list[str]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def exit_status(self) -> int:
        return 2 if self.unreadable else 1 if self.errors else 0

    def to_json(self) -> str:
        findings = [{**asdict(finding), "files": finding.files} for finding in self.findings]
        return json.dumps({**asdict(self), "findings": findings}, indent=2)

    def to_text(self) -> str:
        lines = []
        for finding in sorted(self.findings, key=lambda finding: gravity(finding.severity)):
            lines.append(f"{finding.severity}: {finding.message} [{finding.kind}]")
            for *loaders, file in finding.chains:
                lines.append(f"    {file}")
                if loaders:
                    lines.append(f"        loaded by {' -> '.join(loaders)}")
            lines.append(f"    fix: {finding.fix}")
        lines += [f"{component}: {', '.join(files)}" for component, files in self.copies.items()]
        errors, warnings = len(self.errors), len(self.warnings)
        notes = len(self.findings) - errors - warnings
        counts = f"binaries: {self.binaries}, errors: {errors}, warnings: {warnings}, notes: {notes}"
        lines.append(counts + (f", unreadable: {len(self.unreadable)}" if self.unreadable else ""))
        return "\n".join(map(printable, lines))
