"""Run an exported program: in this process, or linked with C under an emulator."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from mlir.jit.calling import header, objects
from mlir.jit.calling.function import Function

EMULATORS = os.environ.get("MLIR_TEST_EMULATORS")
needs_emulators = pytest.mark.skipif(
    not EMULATORS, reason="needs qemu, Valgrind and GCC, which ./build-locally.py --test --all supplies on linux-64"
)

MAIN = """
#include <stdio.h>
#include <stdlib.h>
#include "net.h"

static void *input(const char *name, size_t size) {{
  void *data = malloc(size);
  if (fread(data, 1, size, fopen(name, "rb")) != size) abort();
  return data;
}}

int main(void) {{
  const char *failure;
  {calls}
  net_trim();
  return 0;
}}"""


def load(program, folder, cpu=None):
    """The exported functions, by name."""
    linked = objects.Linked(program.export(folder / "net", cpu=cpu)[0].read_bytes(), {})
    return {
        name: Function(program[name].signature, linked.address(header.entry("net", number)), linked)
        for number, name in enumerate(program)
    }


def _call(folder, function, arrays):
    """C that calls a function of tensors, and writes its one result to a file or its failure to stdout."""
    name, (result,), arguments = function.signature.name, function.signature.results, []
    for number, (type, array) in enumerate(zip(function.signature.arguments, arrays, strict=True)):
        array.tofile(folder / f"{name}.{number}")
        arguments.append(f'input("{name}.{number}", {array.nbytes})')
        arguments += [str(size) for size, static in zip(array.shape, type.shape, strict=True) if static is None]
    count = " * ".join(f"result.sizes[{axis}]" for axis in range(len(result.shape)))
    return f"""{{
      net_{result.dtype}_{len(result.shape)}d result;
      if ((failure = net_{name}({", ".join([*arguments, "&result"])}))) puts(failure);
      else fwrite(result.data + result.offset, sizeof *result.data, {count}, fopen("{name}.result", "wb"));
    }}"""


def emulate(program, folder, cpu, emulated, inputs):
    """Calls each function of `inputs` on qemu's Arm processor `emulated`, or on "valgrind". Gives the lines printed."""
    tools, architecture = Path(EMULATORS, "bin"), "x86_64" if emulated == "valgrind" else "aarch64"
    program.export(folder / "net", cpu=cpu)
    calls = "\n".join(_call(folder, program[name], arrays) for name, arrays in inputs.items())
    (folder / "main.c").write_text(MAIN.format(calls=calls))
    link = tools / f"{architecture}-conda-linux-gnu-gcc", "-Wall", "-Werror", "main.c", "net.o", "-lm", "-lpthread"
    subprocess.run(link, cwd=folder, check=True)
    if emulated == "valgrind":
        emulator = tools / "valgrind", "--quiet", "--tool=none"
    else:
        emulator = (
            tools / "qemu-execve-aarch64",
            "-cpu",
            emulated,
            "-L",
            tools.parent / "aarch64-conda-linux-gnu/sysroot",
        )
    return subprocess.check_output([*emulator, "./a.out"], cwd=folder, text=True).splitlines()


def result(folder, name, like):
    """What `emulate` left of a function."""
    return np.fromfile(folder / f"{name}.result", like.dtype).reshape(like.shape)
