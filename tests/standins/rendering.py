"""A recipe as rattler-build would see it on any platform, with nothing solved or built."""

import json

import yaml

from feedstock import configs
from feedstock.recipe import Recipe
from support import ROOT, run


def render_whole(folder, config="linux_64_", major=None, assertions=False, **variant):
    """Writes beside `folder`, which should therefore be a copy."""
    keys = yaml.safe_load(configs.platforms(ROOT)[config].file.read_text())
    keys |= Recipe(folder, assertions, major).variant_keys | {key: [value] for key, value in variant.items()}
    (target,), file = keys["target_platform"], folder.with_name("variant.yaml")
    file.write_text(yaml.safe_dump(keys))
    options = "--target-platform", target, "--build-platform", target, "--ignore-recipe-variants"
    done = run("rattler-build", "build", "--render-only", "-r", folder, "-m", file, *options, cwd=folder.parent)
    return json.loads(done.stdout)


def render(*arguments, **variant):
    return [output["recipe"] for output in render_whole(*arguments, **variant)]
