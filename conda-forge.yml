conda_build_tool: rattler-build
conda_install_tool: micromamba
conda_forge_output_validation: false
provider:
  linux_64: github_actions
  linux_aarch64: github_actions
  osx_64: github_actions
  osx_arm64: github_actions
build_platform:
  linux_aarch64: linux_64
  osx_arm64: osx_64
test: native_and_emulated
skip_render:
  - README.md
  - LICENSE.txt
  - build-locally.py
  - .gitignore
  - .gitattributes
github_actions:
  # build.yml compiles pull requests, with a saved ccache. This starts the other platforms by hand.
  triggers: [workflow_dispatch]
  upload_packages: false
