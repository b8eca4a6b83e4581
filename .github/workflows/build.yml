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

# Runners are named by version. ubuntu-latest keeps /tmp in memory, where the packages' tests do not fit.
jobs:
  choose:
    runs-on: ubuntu-24.04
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
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      # A runner is promised 14 GB. One build needs 13, and this job makes two.
      - name: Remove the SDKs that fill the runner's disk
        if: runner.environment == 'github-hosted'
        run: sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet /usr/share/swift /opt/hostedtoolcache/CodeQL
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: cache
        uses: actions/cache/restore@v5
        with:
          path: |
            ~/.cache/mlir-feedstock/compile
            ~/.cache/mlir-feedstock/variants/*/compile
          key: compile-linux-64-${{ matrix.major }}-${{ hashFiles('recipe/**') }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            compile-linux-64-${{ matrix.major }}-${{ hashFiles('recipe/**') }}-
            compile-linux-64-${{ matrix.major }}-
      - run: ./build-locally.py --mlir "$MLIR_MAJOR" --test --wheels --python "$PYTHONS"
      - run: ./build-locally.py --mlir "$MLIR_MAJOR" --test --assertions --python "$PYTHONS"
      # Also after a failure, so that the next run starts where this one stopped.
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: |
            ~/.cache/mlir-feedstock/compile
            ~/.cache/mlir-feedstock/variants/*/compile
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - run: .github/scripts/pack.sh build_artifacts dist wheelhouse
      - uses: actions/upload-artifact@v7
        with:
          name: built-linux-64-${{ matrix.major }}
          path: dist
          if-no-files-found: error
          overwrite: true
          retention-days: 7
