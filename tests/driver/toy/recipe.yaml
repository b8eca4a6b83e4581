context:
  version: ${{ mlir_version }}
  upstream_url: file:///nowhere/llvm-project-${{ version }}.src.tar.xz

recipe:
  name: toy-split
  version: ${{ version }}

outputs:
  - staging:
      name: toy-compile
    source:
      url: ${{ env.get("MLIR_SOURCE_URL") }}
      sha256: ${{ env.get("MLIR_SOURCE_SHA256") }}
      patches: [patches/one.patch]
    build:
      script:
        file: build.sh
        env:
          MLIR_BUILD_CACHE: ${{ env.get("MLIR_BUILD_CACHE") }}
          MLIR_INPUTS_DIGEST: ${{ env.get("MLIR_INPUTS_DIGEST") }}

  - package:
      name: toy
    inherit: toy-compile
    build:
      string: split_0
      files: [result.txt]
    tests:
      - script: grep script "$PREFIX/result.txt"
