"""`generate.py OPERATOR`, run by the Python that has tosa-tools, writes a sample of one operator's TOSA 1.0 tests.

Each test is a folder OPERATOR/NAME under the current one, with its inputs, its text and the reference model's results.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

from tosa_tools.generator import tosa_verif_build_tests as generator

TOOLS = Path(generator.__file__).parents[1]
CONFIGURATION = TOOLS / "conformance/cts-config_v1.0.json"
EXTENSIONS = ("bf16", "controlflow", "doubleround", "fft", "inexactround", "int16", "int4")
OTHER_EXTENSIONS = re.compile("fp8|mx|int64|dynamic|local_b")
SPECIAL_VALUES = re.compile(r"_(fs|is|full)(_|$)")

# How many tests each of Arm's groups gives with special values, and as many again without. For other operators it is 2.
QUOTAS = {
    7: "argmax arithmetic_right_shift clamp erf exp fft2d log matmul mul negate pow reduce_max reduce_min "
    "reduce_product reduce_sum rfft2d rsqrt sigmoid table tanh",
    8: "transpose_conv2d",
    12: "conv2d",
    14: "depthwise_conv2d",
    20: "avg_pool2d max_pool2d",
    30: "cast",
    60: "rescale resize",
}


def thin_out(quota):
    """Arm's whole selection would take hours, and its generator has no option to take a part."""
    select = generator.TosaTestSelectList.select

    def select_some(*arguments, **options):
        tests = list(select(*arguments, **options))
        random.Random(1).shuffle(tests)
        kinds = {True: [], False: []}
        for test in tests:
            kinds[bool(SPECIAL_VALUES.search(str(test)))].append(test)
        return kinds[True][:quota] + kinds[False][:quota]

    generator.TosaTestSelectList.select = select_some


def command_lines(operator):
    entry = json.loads(CONFIGURATION.read_text())[operator]
    needs = entry.get("support_for", ())
    common = ["-o", ".", "--tosa-version", "1.0.2", "--test-type", "positive"]
    common += ["--filter", f"^{operator}" if "extra_test_directories" in needs else f"^{operator}$"]
    common += ["--test-selection-config", str(CONFIGURATION), "--extension", *(f"tosa-ext-{e}" for e in EXTENSIONS)]
    common += ["--random-const-inputs"] if "random_const_inputs" in needs else []
    for name, group in entry["generation"].items():
        own = group["generator_args"][0]
        if group.get("from_version", "1.0").startswith("1.0") and not OTHER_EXTENSIONS.search(f"{name} {own}"):
            yield [*common, "--test-selection-criteria", group.get("selector", "default"), *own]


def complete(test):
    reference = ["--test_desc", test / "desc.json", "--precise_mode=1", "--tosa_level", "NONE"]
    subprocess.run([TOOLS / "bin/tosa_reference_model", *reference], check=True)
    translation = ["--deserialize", test / "test.tosa", "--mlir-print-op-generic", "-o", test / "test.mlir"]
    subprocess.run([TOOLS / "bin/tosa-translate", *translation], check=True)


def main(operator):
    thin_out(next((quota for quota, names in QUOTAS.items() if operator in names.split()), 2))
    for arguments in command_lines(operator):
        if generator.main(arguments):
            sys.exit(f"the generator refused {arguments}")
    for description in sorted(Path.cwd().glob("*/*/desc.json")):
        complete(description.parent)


if __name__ == "__main__":
    main(sys.argv[1])
