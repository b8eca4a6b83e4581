"""IR and what was entered can end in any order, also as the interpreter exits."""

import os
import subprocess
import sys

import pytest
from mlir import ir
from mlir.dialects import arith

ENTER = "ir.Context().__enter__(); ir.Location.unknown().__enter__()"
RESOURCE = (
    "weights = ir.DenseResourceElementsAttr.get_from_buffer("
    "bytearray(8), 'w', ir.Type.parse('tensor<8xi8>', context), context=context)"
)


@pytest.mark.parametrize(
    "program",
    [
        ENTER,
        f"{ENTER}; ir.InsertionPoint(ir.Module.create().body).__enter__()",
        f"context = ir.Context(); {RESOURCE}",
        f"{ENTER}; context = ir.Context.current; {RESOURCE}; sys.exit()",
        f"t = threading.Thread(target=exec, args=[{ENTER!r}, globals()]); t.start(); t.join()\n"
        "while ir.Context._get_live_count(): time.sleep(0.01)",
        f"threading.Thread(target=exec, args=[{ENTER + '; time.sleep(99)'!r}, globals()], daemon=True).start()\n"
        "time.sleep(0.3)",
    ],
    ids=["location", "insertion point", "resource", "both", "thread", "daemon"],
)
def test_the_interpreter_exits_cleanly(program):
    run(program)


def run(program):
    command = [sys.executable, "-c", f"import sys, threading, time\nfrom mlir import ir\n{program}"]
    scribble = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    done = subprocess.run(command, capture_output=True, timeout=60, check=False, env=os.environ | scribble)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_module_that_is_left_entered_has_an_op_of_another_context():
    run(f"""{ENTER}; ir.InsertionPoint(ir.Module.create().body).__enter__()
ir.Operation.create("builtin.module", regions=1, loc=ir.Location.unknown(ir.Context()))""")


@pytest.mark.parametrize("parse", [ir.Module.parse, ir.Operation.parse], ids=["Module", "Operation"])
def test_an_operand_whose_module_has_gone_is_null(parse):
    with ir.Context(), ir.Location.unknown():
        first, second = parse("module { %x = arith.constant 1 : i32 }").operation, ir.Module.create()
        value = first.regions[0].blocks[0].operations[0].result
        arith.addi(value, value, ip=ir.InsertionPoint(second.body))
        del first, value
        with pytest.raises(ir.MLIRError, match="null operand"):
            second.operation.verify()


def test_a_late_exit_leaves_its_own_entries():
    def enter():
        with ir.Context(), ir.Location.name("early"), ir.InsertionPoint(ir.Module.create().body):
            yield

    before, suspended = ir.Context.current, enter()
    next(suspended)
    with ir.Context() as context, ir.Location.name("late") as location:
        with ir.InsertionPoint(ir.Module.create().body) as point:
            # The collector can do this at any allocation.
            suspended.close()
            assert (ir.Context.current, ir.Location.current, ir.InsertionPoint.current) == (context, location, point)
        with pytest.raises(ValueError, match="No current InsertionPoint"):
            _ = ir.InsertionPoint.current
    assert ir.Context.current is before
