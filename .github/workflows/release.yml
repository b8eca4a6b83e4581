name: Release

on:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

# A version that fails holds back no other: each step goes on with the artifacts that exist.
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
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: channel-${{ matrix.major }}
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

  publish:
    needs: [choose, verify]
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      matrix:
        major: ${{ fromJSON(needs.choose.outputs.majors) }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    # A tag and main may be pushed together, and each must see what the other has published.
    concurrency: publish-${{ matrix.major }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the releases' tags, to compare their recipes
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: verified-${{ matrix.major }}
          path: dist
      - run: .github/scripts/publish.sh dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          MLIR_MAJOR: ${{ matrix.major }}
