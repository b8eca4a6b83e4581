#!/usr/bin/env python3
"""Build, test and index the MLIR packages. See --help."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("error: build-locally.py needs Python 3.10 or later")

    from feedstock.launch import main

    sys.exit(main())
