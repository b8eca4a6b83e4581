"""The options that `compile` and `load` share."""

_MOST_THREADS = 1024


def check(target: object, threads: object, pipeline: object = None) -> None:
    if isinstance(threads, bool) or not isinstance(threads, int) or not 1 <= threads <= _MOST_THREADS:
        raise ValueError(f"threads must be an integer from 1 to {_MOST_THREADS}, not {threads!r}")
    if not isinstance(pipeline, str | None):
        raise TypeError(f"pipeline must be the text of a pass pipeline, not {type(pipeline).__name__}")
    if pipeline is not None and threads != 1:
        raise ValueError("threads applies to the built-in lowering, so it cannot be given with a pipeline")
    if target not in ("cpu", "cuda", "vulkan"):
        raise ValueError(f"target must be 'cpu', 'cuda' or 'vulkan', not {target!r}")
    if target != "cpu" and (pipeline is not None or threads != 1):
        raise ValueError(f"threads and pipeline apply to the CPU, so they cannot be given with target={target!r}")
