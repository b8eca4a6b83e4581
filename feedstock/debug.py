"""--debug: an output's source and environments, ready for a shell."""

import fnmatch
import shlex
import shutil
from pathlib import Path
from typing import Any

import yaml

from feedstock.build import Build
from feedstock.errors import Failure


def _compile_folder(build: Build, recipe: dict[str, Any], staging: dict[str, Any]) -> Path:
    """rattler-build cannot debug a staging output, so it gets a recipe of that output alone.

    The script stops at once. The name puts the work folder where ccache expects it.
    """
    folder = build.cache.root / "debug-recipe"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for entry in build.recipe.folder.iterdir():
        if entry.name != "recipe.yaml":
            (folder / entry.name).symlink_to(entry)
    script = {"env": staging["build"]["script"].get("env", {}), "content": "touch ready; exit 1"}
    alone = {key: staging[key] for key in ("source", "requirements") if key in staging}
    alone = {"context": recipe["context"], "package": recipe["recipe"], "build": {"script": script}, **alone}
    (folder / "recipe.yaml").write_text(yaml.safe_dump(alone, sort_keys=False))

    work = build.cache.output / "bld" / f"rattler-build_{recipe['recipe']['name']}" / "work"
    command = ["rattler-build", "build", *build.arguments(folder), "--no-build-id", "--keep-build"]
    try:
        build.progress.run(command, build.environment(), "could not set up the compile")
    except Failure:
        if not (work / "ready").exists():
            raise
    (work / "ready").unlink()
    (work / "conda_build.sh").write_text(f'bash "$RECIPE_DIR/{staging["build"]["script"]["file"]}"\n')
    return work


def _script_variables(build: Build, name: str) -> dict[str, str]:
    recipe = next(item["recipe"] for item in build.render() if item["recipe"]["package"]["name"] == name)
    script = recipe["build"].get("script")
    return dict(script.get("env", {})) if isinstance(script, dict) else {}


def _package_folder(build: Build, name: str) -> Path:
    command = ["rattler-build", "debug", "setup", *build.arguments(build.recipe.folder), "--output-name", name]
    build.progress.run(command, build.environment(), f"could not set up {name}; build the packages it needs first")
    (work,) = build.cache.output.glob("bld/*/work")
    # `debug setup` leaves out the script's own `env`.
    with (work / "build_env.sh").open("a") as file:
        file.writelines(f"\nexport {key}={shlex.quote(value)}" for key, value in _script_variables(build, name).items())
    return work


def set_up(build: Build, pattern: str | None) -> str:
    """Returns the commands that enter the work folder."""
    recipe = yaml.safe_load((build.recipe.folder / "recipe.yaml").read_text())
    outputs = {
        (output.get("staging") or output["package"])["name"].replace("${{ major }}", build.recipe.major): output
        for output in recipe["outputs"]
    }
    compile_name = next(name for name, output in outputs.items() if "staging" in output)
    names = fnmatch.filter(outputs, pattern or compile_name)
    if len(names) != 1:
        raise Failure(f"--output-id '{pattern}' matches {len(names)} outputs. Name one of: {', '.join(outputs)}.")

    shutil.rmtree(build.cache.output / "bld", ignore_errors=True)
    # An output that inherits the compile only picks files from it.
    name = compile_name if "inherit" in outputs[names[0]] else names[0]
    build.progress.say(f"Setting up {name}")
    work = _compile_folder(build, recipe, outputs[name]) if name == compile_name else _package_folder(build, name)
    return (
        "Until the next build, this enters the environment and runs the script:\n"
        f"  cd {shlex.quote(str(work))}\n  source build_env.sh\n  bash conda_build.sh"
    )
