"""Print Markdown tables, a row at a time."""

from collections.abc import Iterable, Sequence


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*("---" for _ in cells))


def table(titles: Sequence[str], rows: Iterable[Sequence[object]], notes: Iterable[str] = ()) -> None:
    heading(*titles)
    for cells in rows:
        row(*cells)
    for note in notes:
        print(f"\n{note}", flush=True)
