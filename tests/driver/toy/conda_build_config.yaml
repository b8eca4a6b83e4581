mlir_version:
  - 1.2.3
  - 2.0.0
package_build_number:
  - 0
  - 0
source_sha256:
  - none
  - none
source_debian_sha256:
  - none
  - none
