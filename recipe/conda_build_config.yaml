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
