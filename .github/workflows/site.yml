name: Site

# release.yml starts this on main. Pages refuses a tag's deployment, or drops it if main has deployed the same commit.
on:
  workflow_dispatch:

permissions:
  contents: read

# Each run deploys all that has been published, so one that is still waiting may give way to a later one.
concurrency:
  group: site

jobs:
  deploy:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: site
          create-args: python=3.13 msgpack-python=1 zstandard
      - run: python3 -m feedstock.release site _site
        shell: bash -el {0}
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/upload-pages-artifact@v4
        with:
          name: site-${{ github.run_attempt }}
          path: _site
      - id: deployment
        uses: actions/deploy-pages@v5
        with:
          artifact_name: site-${{ github.run_attempt }}
