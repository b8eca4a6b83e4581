"""The recipe's versions, for the workflows, which have no YAML parser. As a script, prints the tag of each."""

import re
from pathlib import Path

_ENTRY = re.compile(r"^ *- (\d+\.\d+\.\d+) (\d+)\b.*\n(?: +[0-9a-f]{64}\n)*", re.MULTILINE)


def read(root: Path) -> tuple[list[str], str]:
    """Each version's tag, the default's first, and the text of recipe.yaml without the versions."""
    text = (root / "recipe/recipe.yaml").read_text(encoding="utf-8-sig")
    return [f"v{version}-{number}" for version, number in _ENTRY.findall(text)], _ENTRY.sub("", text)


if __name__ == "__main__":
    print(*read(Path(__file__).resolve().parents[2])[0], sep="\n")
