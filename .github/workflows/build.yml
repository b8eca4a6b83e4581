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
  choose:
    runs-on: ubuntu-latest
    outputs:
      majors: ${{ steps.recipe.outputs.majors }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: recipe
        run: .github/scripts/majors.sh >>"$GITHUB_OUTPUT"

  build:
    needs: choose
    strategy:
      fail-fast: false
      matrix:
        major: ${{ fromJSON(needs.choose.outputs.majors) }}
    env:
      MLIR_MAJOR: ${{ matrix.major }}
      PYTHONS: ${{ inputs.python || '3.12' }}
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v5
        with:
          path: |
            ~/.cache/mlir-feedstock/compile
            ~/.cache/mlir-feedstock/variants/*/compile
          key: compile-${{ matrix.major }}-${{ hashFiles('recipe/**') }}-${{ github.run_id }}
          restore-keys: |
            compile-${{ matrix.major }}-${{ hashFiles('recipe/**') }}-
            compile-${{ matrix.major }}-
      - run: ./build-locally.py --mlir "$MLIR_MAJOR" --test --wheels --python "$PYTHONS"
      - run: ./build-locally.py --mlir "$MLIR_MAJOR" --test --assertions --python "$PYTHONS"
      # Also after a failure, so that the next run starts where this one stopped.
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: |
            ~/.cache/mlir-feedstock/compile
            ~/.cache/mlir-feedstock/variants/*/compile
          key: compile-${{ matrix.major }}-${{ hashFiles('recipe/**') }}-${{ github.run_id }}
      - run: .github/scripts/pack.sh build_artifacts dist wheelhouse
      - uses: actions/upload-artifact@v7
        with:
          name: channel-${{ matrix.major }}
          path: dist
          if-no-files-found: error
