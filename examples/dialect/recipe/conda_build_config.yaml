python:
  - "3.12"
c_compiler_version:  # [linux]
  - 14               # [linux]
cxx_compiler_version:  # [linux]
  - 14                 # [linux]
