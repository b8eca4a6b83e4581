"""What the installed version of MLIR spells in its own way."""

from importlib.metadata import version

MAJOR = int(version("mlir-python").partition(".")[0])


def tosa_mode(kind, name):
    return f"#tosa.{kind}<{name}>" if MAJOR >= 22 else f'"{name}"'
