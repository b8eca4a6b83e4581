conda_build_tool: rattler-build
conda_install_tool: micromamba
conda_forge_output_validation: false
# Each on a runner of its own kind: the compile runs what it builds, so it cannot be a cross build.
provider:
  linux_64: github_actions
  linux_aarch64: github_actions
  osx_64: github_actions
  osx_arm64: github_actions
remote_ci_setup:
  - conda-forge-ci-setup=4
  - conda-build>=24.1
  # The version in feedstock/tools.py. conda-smithy has no other setting for it.
  - rattler-build=0.63.0
skip_render:
  - README.md
  - LICENSE.txt
  - build-locally.py
  - .gitignore
  - .gitattributes
github_actions:
  # build.yml compiles pull requests, with a saved ccache. This workflow is started by hand.
  triggers: [workflow_dispatch]
  upload_packages: false
  store_build_artifacts: true
