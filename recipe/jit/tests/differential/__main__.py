"""Compare the graphs of some seeds with NumPy."""

import argparse
import itertools
import sys

from .generate import SPELLINGS, Function, generate, spelled
from .running import BLOCK, Settings, cut_down, failures, report


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def main():
    parser = argparse.ArgumentParser("python -m differential", description=__doc__)
    parser.add_argument("seeds", nargs="+", type=seed_range, help="a seed, or FIRST-LAST")
    parser.add_argument("--whole", action="store_true", help="do not cut a failing graph down")
    parser.add_argument("--print", action="store_true", help="print the graphs, and run nothing")
    parser.add_argument("--spelling", choices=SPELLINGS, help="of TOSA's enums (default: each in turn)")
    options = parser.parse_args()
    seeds, failed = list(itertools.chain(*options.seeds)), 0
    for block, members in itertools.groupby(seeds, lambda seed: seed // BLOCK):
        settings = Settings.of(block * BLOCK, options.spelling)
        functions = [Function(graph, graph.results) for graph in map(generate, members)]
        if options.print:
            print(spelled(functions, settings.spelling))
            continue
        for culprits, fault in failures(functions, settings):
            failed += 1
            if len(culprits) == 1 and not options.whole:
                smaller, its_fault = cut_down(culprits[0], fault, settings)
                print(report([smaller], its_fault, settings), flush=True)
            else:
                print(report(culprits, fault, settings), flush=True)
    if not options.print:
        print(f"{len(seeds)} graphs, {failed} failures")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
