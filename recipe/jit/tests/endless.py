"""Programs that run for as long as they are asked to, on either kind of threads, and a Ctrl-C to end them."""

import contextlib
import os
import signal
import threading

import pytest
from mlir.jit.schedule import threads

# Each of these takes %a turns, or ends at once if %a is 0. LLVM cannot skip the work, as %b keeps its result.
STEP = """%old = memref.load %b[%zero] : !b
  %new = math.sin %old : f64
  memref.store %new, %b[%zero] : !b"""
FOR = f"scf.for %i = %zero to %a step %one {{ {STEP} }}"
WHILE = f"""scf.while : () -> () {{
    %again = arith.cmpi ne, %a, %zero : index
    scf.condition(%again)
  }} do {{ {STEP}
    scf.yield }}"""
AWAIT = "async.await %t : !async.token"
LONG = {
    "for": FOR,
    "while": WHILE,
    "short loops in a long one": f"scf.for %j = %zero to %a step %one {{ {FOR.replace('%a', '%one')} }}",
    "recursion": "func.call @tree(%a, %b) : (index, !b) -> ()",
    "branches": "func.call @knot(%a, %b) : (index, !b) -> ()",
    "task": f"%t = async.execute {{ {WHILE}\n async.yield }}\n{AWAIT}",
    "task that nobody awaits": f"%t = async.execute {{ {FOR}\n async.yield }}",
    "tasks in a task": f"""%t = async.execute {{
        {WHILE.replace(STEP, "%t = async.execute { async.yield } " + AWAIT)}
        async.yield }}\n{AWAIT}""",
    "every thread": f"scf.forall (%j) in (4) {{ {FOR} }}",
    "another thread": f"scf.forall (%j) in (2) {{ %n = arith.muli %a, %j : index\n{FOR.replace('%a', '%n')} }}",
}
HELPERS = f"""
!b = memref<1xf64>
func.func private @tree(%a: index, %b: !b) {{
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %more = arith.cmpi ne, %a, %zero : index
  scf.if %more {{
    %half = arith.divui %a, %two : index
    func.call @tree(%half, %b) : (index, !b) -> ()
    {STEP}
    func.call @tree(%half, %b) : (index, !b) -> ()
  }}
  return
}}
func.func private @knot(%a: index, %b: !b) attributes {{no_inline}} {{
  %zero = arith.constant 0 : index
  %more = arith.cmpi ne, %a, %zero : index
  cf.cond_br %more, ^work, ^test
^work:
  {STEP}
  cf.br ^test
^test:
  cf.cond_br %more, ^work, ^done
^done:
  return
}}"""
ENDLESS = 1 << 62


def long_source(name):
    return f"""{HELPERS}
    func.func @f(%a: index, %b: !b) -> memref<1000000xf64> {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %r = memref.alloc() : memref<1000000xf64>
      {LONG[name]}
      return %r : memref<1000000xf64>
    }}"""


RUNTIMES = pytest.mark.parametrize("runtime", ["OpenMP", "tasks"])


def choose(runtime, monkeypatch):
    if runtime == "tasks":
        monkeypatch.setattr(threads, "has_openmp", lambda: False)
    elif not threads.has_openmp():
        pytest.skip("llvm-openmp is not installed")


@contextlib.contextmanager
def ctrl_c(handler=signal.default_int_handler, after=0.02):
    before, timer = signal.signal(signal.SIGINT, handler), threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT))
    try:
        timer.start()
        yield
    finally:
        timer.join()
        signal.signal(signal.SIGINT, before)


def interrupt(f, *arguments):
    with pytest.raises(KeyboardInterrupt), ctrl_c():
        f(*arguments)
