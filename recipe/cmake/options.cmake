# Upstream's own options, as an initial cache (cmake -C).

macro(choose name value)
  set(${name} "${value}" CACHE STRING "")
endmacro()

choose(LLVM_BUILD_LLVM_DYLIB ON)
choose(LLVM_LINK_LLVM_DYLIB ON)
choose(MLIR_LINK_MLIR_DYLIB ON)
choose(MLIR_BUILD_MLIR_C_DYLIB ON)
choose(MLIR_INSTALL_AGGREGATE_OBJECTS OFF)
choose(LLVM_BUILD_TOOLS ON)
choose(LLVM_BUILD_UTILS ON)
choose(MLIR_INCLUDE_TESTS OFF)
choose(MLIR_INCLUDE_DOCS OFF)

# The bindings' sources are generated and installed here, and compiled by bindings/.
choose(MLIR_ENABLE_BINDINGS_PYTHON ON)
choose(MLIR_DISABLE_CONFIGURE_PYTHON_DEV_PACKAGES ON)
choose(MLIR_BINDINGS_PYTHON_SOURCES_ONLY ON)
choose(MLIR_PYTHON_STUBGEN_ENABLED OFF)

# The result must not depend on a toolkit that the build machine happens to have.
choose(CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit ON)
