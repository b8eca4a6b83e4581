MACOSX_DEPLOYMENT_TARGET:
- '11.0'
MACOSX_SDK_VERSION:
- '11.0'
c_compiler:
- clang
c_compiler_version:
- '21'
c_stdlib:
- macosx_deployment_target
c_stdlib_version:
- '11.0'
channel_sources:
- conda-forge
channel_targets:
- conda-forge main
cxx_compiler:
- clangxx
cxx_compiler_version:
- '21'
github_actions_labels:
- macos-15-intel
libxml2_devel:
- '2.14'
macos_machine:
- x86_64-apple-darwin13.4.0
mlir_build:
- assertions
mlir_version:
- 22.1.8
package_build_number:
- '101'
pin_run_as_build:
  python:
    min_pin: x.x
    max_pin: x.x
python:
- 3.10.* *_cpython
- 3.11.* *_cpython
- 3.12.* *_cpython
- 3.13.* *_cp313
- 3.14.* *_cp314
python_min:
- '3.10'
source_sha256:
- 922f1817a0df7b1489272d18134ee0087a8b068828f87ac63b9861b1a9965888
target_platform:
- osx-64
xz:
- '5'
zip_keys:
- - c_compiler_version
  - cxx_compiler_version
- - mlir_version
  - package_build_number
  - source_sha256
zlib:
- '1'
zstd:
- '1.5'
