name: Release

on:
  push:
    branches: [main]
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

# Runners are named by version, for the reason in build.yml.
# A version or platform that fails holds back no other: each step goes on with the artifacts that exist.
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
    uses: ./.github/workflows/build.yml
    with:
      python: all

  verify:
    needs: [choose, build]
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      matrix:
        major: ${{ fromJSON(needs.choose.outputs.majors) }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: built-linux-64-${{ matrix.major }}
          path: dist
      # First, while the runner has nothing from conda.
      - run: .github/scripts/verify_wheels.sh dist
      - uses: mamba-org/setup-micromamba@v3
      - run: .github/scripts/verify.sh dist
        shell: bash -el {0}
      - uses: actions/upload-artifact@v7
        with:
          name: verified-${{ matrix.major }}
          path: dist
          overwrite: true
          retention-days: 7

  publish:
    needs: [choose, verify]
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        major: ${{ fromJSON(needs.choose.outputs.majors) }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      actions: write # to start site.yml
    # All versions, platforms and runs share one catalogue, and each must see what the last has published.
    concurrency: publish
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the tags of releases that are older than the catalogue
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: verified-${{ matrix.major }}
          path: dist
      - run: .github/scripts/publish.sh dist
        env:
          GH_TOKEN: ${{ github.token }}
          MLIR_MAJOR: ${{ matrix.major }}

  # Each package's own tests run in its build. The suite in tests/ is for linux-64.
  build-others:
    needs: choose
    strategy:
      fail-fast: false
      matrix:
        major: ${{ fromJSON(needs.choose.outputs.majors) }}
        platform: [linux-aarch64, osx-64, osx-arm64]
        include:
          - {platform: linux-aarch64, runner: ubuntu-24.04-arm}
          - {platform: osx-64, runner: macos-15-intel}
          - {platform: osx-arm64, runner: macos-15}
    env:
      MLIR_MAJOR: ${{ matrix.major }}
      PLATFORM: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    continue-on-error: true
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: cache
        uses: actions/cache/restore@v5
        with:
          path: |
            ~/.cache/mlir-feedstock/compile
            ~/.cache/mlir-feedstock/variants/*/compile
          key: compile-${{ matrix.platform }}-${{ matrix.major }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: compile-${{ matrix.platform }}-${{ matrix.major }}-
      - run: ./build-locally.py "$PLATFORM" --mlir "$MLIR_MAJOR" --python all
      - run: ./build-locally.py "$PLATFORM" --mlir "$MLIR_MAJOR" --python all --assertions
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: |
            ~/.cache/mlir-feedstock/compile
            ~/.cache/mlir-feedstock/variants/*/compile
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - uses: actions/upload-artifact@v7
        with:
          name: built-${{ matrix.platform }}-${{ matrix.major }}
          path: build_artifacts
          if-no-files-found: error
          overwrite: true
          retention-days: 7

  # After linux-64, whose noarch packages have had the whole test suite.
  publish-others:
    needs: [choose, build-others, publish]
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        major: ${{ fromJSON(needs.choose.outputs.majors) }}
        platform: [linux-aarch64, osx-64, osx-arm64]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      actions: write
    concurrency: publish
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      # Unlike a name, a pattern may match nothing.
      - uses: actions/download-artifact@v8
        with:
          pattern: built-${{ matrix.platform }}-${{ matrix.major }}
          merge-multiple: true
          path: channel
      - run: |
          if [[ -d channel/$PLATFORM ]]; then
            .github/scripts/publish.sh channel
          else
            echo "::warning::MLIR $MLIR_MAJOR did not pass on $PLATFORM, so it is not published."
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          MLIR_MAJOR: ${{ matrix.major }}
          PLATFORM: ${{ matrix.platform }}
