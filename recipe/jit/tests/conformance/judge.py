"""`judge.py TARGET VERIFIER TEST...` runs each test, and prints a line of JSON: what went wrong, or an empty string.

The results are written to the current folder, and Arm's verifier compares them with the reference model's.
"""

import faulthandler
import json
import re
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
from mlir import jit

SECONDS = 600


def arguments(test, description, function):
    files = dict(zip(description["ifm_name"], description["ifm_file"], strict=True))
    names = re.search(r"arg_attrs = \[(.*?)\]|$", (test / "test.mlir").read_text())[1] or ""
    for name, type in zip(re.findall(r'"(.*?)"', names), function.signature.arguments, strict=True):
        array = np.load(test / files[name])
        # A file of NumPy's has only raw bytes for the types that NumPy lacks.
        if type.element == "i4" and array.dtype != np.int8:
            array = array.view(ml_dtypes.int4).astype(np.int8)
        yield array.view(ml_dtypes.bfloat16) if type.element == "bf16" else array


def problem(test, target, verifier):
    description = json.loads((test / "desc.json").read_text())
    try:
        function = jit.compile(test / "test.mlir", target=target).main
        results = function(*arguments(test, description, function))
    except (jit.CompileError, jit.ExecutionError, TypeError, ValueError) as error:
        return repr(error)[:500]
    results = results if isinstance(results, tuple) else (results,)
    for name, file, result in zip(description["ofm_name"], description["ofm_file"], results, strict=True):
        np.save("result.npy", result)
        command = [verifier, "--test_desc", test / "desc.json", "--ofm_name", name]
        command += ["--imp_result_file", Path("result.npy").absolute(), "--ref_result_file", test / file]
        if description["test_requirements"].get("bounds_file_required"):
            command += ["--bnd_result_file", test / f"bounds_{file}"]
        verdict = subprocess.run(command, capture_output=True, text=True, check=False)
        if verdict.returncode:
            return f"{name} is wrong: {verdict.stderr}{verdict.stdout}"[:500]
    return ""


if __name__ == "__main__":
    target, verifier, *tests = sys.argv[1:]
    for test in tests:
        faulthandler.dump_traceback_later(SECONDS, exit=True)
        print(json.dumps(problem(Path(test), target, verifier)), flush=True)
