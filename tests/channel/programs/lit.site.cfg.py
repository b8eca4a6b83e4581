"""Points upstream's lit configuration at an installed environment. -Dmlir-opt=PATH replaces that one tool."""

# ruff: noqa: F821 - lit supplies `config` and `lit_config`.
import glob
import os
import platform
import re
import sys

import lit.llvm

sys.path.insert(0, os.path.dirname(__file__))
from lit_lines import EachLine

source, prefix = lit_config.params["source"], sys.prefix

# Whatever is not set below is off: every GPU, emulator and instruction-set extension.
with open(f"{source}/mlir/test/lit.site.cfg.py.in") as template:
    for name in re.findall(r"^config\.(\w+) =", template.read(), re.MULTILINE):
        setattr(config, name, "")

machine = platform.machine()
config.target_triple, config.host_os = f"{machine}-unknown-linux-gnu", "Linux"
config.native_target = {"x86_64": "X86", "aarch64": "AArch64"}[machine]
config.llvm_src_root, config.mlir_src_root = f"{source}/llvm", f"{source}/mlir"
config.mlir_obj_root = os.path.dirname(__file__)
config.llvm_tools_dir, config.mlir_tools_dir = f"{prefix}/libexec/llvm", f"{prefix}/bin"
config.llvm_shlib_dir = config.mlir_lib_dir = f"{prefix}/lib"
config.llvm_shlib_ext = ".so"
config.host_cc = f"{prefix}/bin/{machine}-conda-linux-gnu-gcc"
config.python_executable = sys.executable
config.enable_bindings_python = config.mlir_include_integration_tests = config.build_examples = True
config.enable_assertions = bool(glob.glob(f"{prefix}/conda-meta/mlir-assertions-*"))
# These compile for a GPU, but need none.
config.run_nvptx_tests = config.run_rocm_tests = True

# Upstream builds the programs of test/CAPI beforehand. Here each RUN line builds its own.
link = f"-L{prefix}/lib -Wl,-rpath,{prefix}/lib,--allow-shlib-undefined -lMLIR-C -lLLVM -lm"
config.substitutions.append((r"mlir-capi-[\w-]+-test", f"{config.host_cc} %s -I{prefix}/include {link} -o %t && %t"))

lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, f"{source}/mlir/test/lit.cfg.py")

config.test_format = EachLine()
if other := lit_config.params.get("mlir-opt"):
    config.substitutions = [
        (pattern, other if value == f"{prefix}/bin/mlir-opt" else value) for pattern, value in config.substitutions
    ]
