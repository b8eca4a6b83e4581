name: mlir
channels:
  # First, and by its place on your machine: a folder or a file:// URL.
  - ./build_artifacts
  - conda-forge
  - nodefaults
dependencies:
  - python 3.12.*
  - mlir-python
