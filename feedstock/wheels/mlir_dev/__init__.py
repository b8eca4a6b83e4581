"""Fits binaries that link MLIR to the wheels. mlir-dev installs this package, and our own wheels are made with it."""


class Unfit(Exception):
    """A wheel, or a file in it, cannot be made to work. The message says what to change."""
