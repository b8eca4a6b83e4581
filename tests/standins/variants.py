"""A toy recipe's conda_build_config.yaml."""

import yaml

from feedstock.versions import FILE, KEYS


def write_versions(recipe, *entries):
    """Each entry is a version, a build number, and two checksums."""
    columns = {key: list(map(str, column)) for key, column in zip(KEYS, zip(*entries, strict=True), strict=True)}
    recipe.mkdir(parents=True, exist_ok=True)
    (recipe / FILE).write_text(yaml.safe_dump(columns))
