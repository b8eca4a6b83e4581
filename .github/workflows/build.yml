name: Build

on:
  pull_request:
  workflow_call:
    inputs:
      python:
        type: string
        required: true

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cache/mlir-feedstock/compile
          key: compile-${{ hashFiles('recipe/**') }}-${{ github.run_id }}
          restore-keys: |
            compile-${{ hashFiles('recipe/**') }}-
            compile-
      - run: ./build-locally.py --test --wheels --python "$PYTHONS"
        env:
          PYTHONS: ${{ inputs.python || '3.12' }}
      # Also after a failure, so that the next run starts where this one stopped.
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/mlir-feedstock/compile
          key: compile-${{ hashFiles('recipe/**') }}-${{ github.run_id }}
      - run: .github/scripts/pack.sh build_artifacts dist wheelhouse
      - uses: actions/upload-artifact@v7
        with:
          name: channel
          path: dist
          if-no-files-found: error
