"""A program that links conda-forge's libMLIR finds its symbols in ours."""

import re

import lief
import pytest

from support import SOVERSION

# The C runtime's start and end of the library, which the loader finds without a symbol.
NOT_MLIR = {"_init", "_fini"}
# GCC and Clang mangle the return type of these two specialisations differently. No header declares
# them, so a program that calls one has its own instance of the template.
UNDECLARED = re.compile(r"_ZN21TosaProfileCompliance23getProfileComplianceMapIN4mlir4tosa(7Profile|9Extension)EEE")


def exports(environment):
    library = lief.ELF.parse(environment.prefix / f"lib/libMLIR.so.{SOVERSION}")
    return {symbol.name: symbol.binding for symbol in library.dynamic_symbols if symbol.shndx}


def constructs_an_abstract_class(name, ours):
    """GCC emits a complete-object constructor (C1) for an abstract class, though nothing can call it.

    Clang omits it for those classes alone, and keeps the one that derived classes call (C2).
    """
    twin, found = re.subn(r"C1(?=[BEI])", "C2", name, count=1)
    return found and twin in ours


@pytest.mark.slow
def test_we_export_every_strong_symbol_of_conda_forges(user, stock):
    ours = exports(user)
    # A program has its own copy of each weak or unique symbol that it uses: these are inline or template code.
    strong = {name for name, binding in exports(stock).items() if binding == lief.ELF.Symbol.BINDING.GLOBAL}
    assert len(strong) > 100_000
    missing = sorted(name for name in strong - ours.keys() - NOT_MLIR if not constructs_an_abstract_class(name, ours))
    respelled = {found[0] for name in ours if (found := UNDECLARED.match(name))}
    missing = [name for name in missing if not name.startswith(tuple(respelled))]
    assert not missing, f"our libMLIR lacks {len(missing)} symbols:\n" + "\n".join(missing[:200])
