# A line in each of these four lists for every major version of MLIR. The first is the default.
mlir_version:
  - 21.1.8
  - 22.1.8
# Four of our names are also conda-forge's. Counting from 100 wins the tie where channel priority is off.
package_build_number:
  - 103
  - 101
# Of upstream's tarball.
source_sha256:
  - 4633a23617fa31a3ea51242586ea7fb1da7140e426bd62fc164261fe036aa142
  - 922f1817a0df7b1489272d18134ee0087a8b068828f87ac63b9861b1a9965888
# Of Debian's tarball, which build-locally.py falls back to.
source_debian_sha256:
  - d983d6b6ffce1d413a1910a9fd00f794bb99a5ae4c4e7d23d18a99254640f4eb
  - b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe
zip_keys:
  - - mlir_version
    - package_build_number
    - source_sha256
    - source_debian_sha256

mlir_build:
  - release
  - assertions

# The runners of conda-smithy's workflow, which would otherwise be ubuntu-latest and macos-latest.
github_actions_labels:
  - ubuntu-24.04      # [linux and x86_64]
  - ubuntu-24.04-arm  # [linux and aarch64]
  - macos-15-intel    # [osx and x86_64]
  - macos-15          # [osx and arm64]

# Clang on every platform: its precompiled headers cut the build to a third,
# and the profile-guided ThinLTO build needs it.
c_compiler:
  - clang
cxx_compiler:
  - clangxx
c_compiler_version:
  - 21
cxx_compiler_version:
  - 21
# Zipped with the two above in conda-forge's pinning.
fortran_compiler_version:
  - 14

# conda-forge's pinning has 3.14 only as a migration.
python:
  - 3.10.* *_cpython
  - 3.11.* *_cpython
  - 3.12.* *_cpython
  - 3.13.* *_cp313
  - 3.14.* *_cp314
is_python_min:
  - true
  - false
  - false
  - false
  - false
