package:
  name: two-lines
  version: "1"

source:
  - path: .
  - path: ../consumer/c_api.c

build:
  script:
    - cmake -B build -G Ninja $CMAKE_ARGS
    - cmake --build build --target install
  dynamic_linking:
    overlinking_behavior: error

requirements:
  build:
    - gcc_${{ target_platform }} 14.*
    - sysroot_${{ target_platform }} 2.17.*
    - cmake
    - ninja
  host:
    - ${{ env.get("MLIR_SPEC") }}

tests:
  - script: two-lines
