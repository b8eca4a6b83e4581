{% set mlir = mlir_version | default("21.1") %}

package:
  name: mlir-fixed
  version: "0.1.0"

source:
  path: ..

build:
  number: 0
  script:
    - cmake -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DPython_EXECUTABLE="$PYTHON"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --strip

requirements:
  build:
    - {{ compiler("c") }}
    - {{ compiler("cxx") }}
    - sysroot_{{ target_platform }} 2.17  # [linux]
    - cmake
    - ninja
  host:
    # The build string keeps the solver from taking conda-forge's package of this name.
    # Its run_exports name every library that the CMake targets link, LLVM among them.
    - mlir {{ mlir }}.* split_*
    - python
    - nanobind >=2.9,<2.13
  run:
    - python
    - mlir-python

test:
  requires:
    - lit
    - mlir-linkcheck
    - mlir-test-tools
    - mlir-tools
  source_files:
    - test/
    - test_fixed.py
  commands:
    - lit --verbose test
    - python test_fixed.py
    - mlir-linkcheck --strict "$PREFIX"

about:
  summary: A fixed-point dialect for MLIR
  license: BSD-3-Clause
