"""The code that a package or wheel may contain: its licence as SPDX names it, and words that only its notice has."""

LLVM = {("Apache-2.0 WITH LLVM-exception", "LLVM Exceptions")}
OURS = {("BSD-3-Clause", "the mlir-feedstock contributors")}
SUPPORT = {
    ("Spencer-94", "Henry Spencer"),
    ("BSD-3-Clause", "Regents of the University of California.  All rights reserved"),
    ("ISC", "Todd C. Miller"),
    ("CC0-1.0", "CC0 1.0 Universal"),
    ("BSD-2-Clause", "Yann Collet"),
    ("Unicode-DFS-2015", "1991-2015 Unicode"),
    ("Unicode-DFS-2016", "UNICODE, INC. LICENSE AGREEMENT"),
}
COMPILED = LLVM | OURS | SUPPORT
NANOBIND = {("BSD-3-Clause", "Wenzel Jakob"), ("MIT", "Thibaut Goetghebuer-Planchon")}
ZSTD = {("BSD-3-Clause", "Zstandard")}


def lacking(parts, expression, text):
    """Those of `parts` that the SPDX `expression` does not declare, or whose notice is not in `text`."""
    return sorted((name, words) for name, words in parts if name not in expression.split(" AND ") or words not in text)
