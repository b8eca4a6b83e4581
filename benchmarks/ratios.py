"""Times as they are printed, their ratios, and whether a run was quiet enough to believe them."""

import statistics
from collections.abc import Sequence

from benchmarks.measure import Series, ratio

DISAGREEMENT = 0.04
"""The most that the ratio of two printed times may differ from the median of the rounds' own ratios."""
SPREAD = 0.12
"""The most that the middle half of a series may span, as a part of its median."""


def _milliseconds(series: Series) -> float:
    return float(f"{series.median * 1e3:.3g}")


def time(series: Series) -> str:
    return f"{_milliseconds(series):g} ms"


def printed(ours: Series, peer: Series) -> float:
    """The ratio of the printed times."""
    return _milliseconds(ours) / _milliseconds(peer)


def _spread(series: Series) -> float:
    low, _, high = statistics.quantiles(series.seconds, n=4, method="inclusive")
    return (high - low) / series.median


def noisy(ours: Series, peer: Series) -> bool:
    disagreement = abs(printed(ours, peer) / ratio(ours, peer) - 1)
    return disagreement > DISAGREEMENT or max(_spread(ours), _spread(peer)) > SPREAD


def cell(ours: Series, peer: Series) -> str:
    return f"{printed(ours, peer):.2f}" + " (noisy)" * noisy(ours, peer)


def warning(pairs: Sequence[tuple[Series, Series]]) -> list[str]:
    """The note under a table of these ratios, if it needs one."""
    count = sum(noisy(*pair) for pair in pairs)
    return [
        f"**This run was too noisy** for {count} of {len(pairs)} ratios: the rounds spread by over {SPREAD:.0%}, or "
        f"their own ratios differ from that of the printed times by over {DISAGREEMENT:.0%}. Repeat it on quiet cores."
    ] * bool(count)
