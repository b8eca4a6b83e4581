cmake_minimum_required(VERSION 3.20)
project(mlir-fixed LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
# Without this, CMake leaves an empty run path behind, which means the working folder.
set(CMAKE_INSTALL_RPATH "${CMAKE_INSTALL_PREFIX}/lib")

find_package(MLIR REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH "${MLIR_CMAKE_DIR}" "${LLVM_CMAKE_DIR}")
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include_directories(include "${PROJECT_BINARY_DIR}" ${MLIR_INCLUDE_DIRS})

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind REQUIRED CONFIG HINTS "${Python_SITELIB}/nanobind/cmake")

set(LLVM_TARGET_DEFINITIONS include/Fixed.td)
mlir_tablegen(FixedDialect.h.inc -gen-dialect-decls)
mlir_tablegen(FixedDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(FixedTypes.h.inc -gen-typedef-decls)
mlir_tablegen(FixedTypes.cpp.inc -gen-typedef-defs)
mlir_tablegen(FixedOps.h.inc -gen-op-decls)
mlir_tablegen(FixedOps.cpp.inc -gen-op-defs)
mlir_tablegen(_fixed_ops_gen.py -gen-python-op-bindings -bind-dialect=fixed)
add_public_tablegen_target(FixedGenerated)

# The dialect, its pass and its C API. Each MLIR name leads to libMLIR.
add_library(Fixed SHARED lib/Dialect.cpp lib/Lower.cpp lib/CAPI.cpp)
add_dependencies(Fixed FixedGenerated)
target_link_libraries(Fixed PRIVATE MLIRIR MLIRArithDialect MLIRFuncTransforms MLIRPass MLIRTransformUtils)

nanobind_add_module(_fixed NB_DOMAIN mlir_fixed python/Extension.cpp)
target_link_libraries(_fixed PRIVATE Fixed MLIRCAPIIR)

if(SKBUILD)
  # A wheel: the prefix is site-packages/mlir, whose lib/ has MLIR's libraries too.
  set(package .)
  set(CMAKE_INSTALL_BINDIR "${SKBUILD_SCRIPTS_DIR}")
else()
  set(package "${Python_SITEARCH}/mlir")
endif()

add_subdirectory(tools)
install(TARGETS Fixed LIBRARY DESTINATION lib)
install(FILES include/FixedC.h DESTINATION include)
# `mlir` is a namespace package, so these files join the installed one.
install(TARGETS _fixed LIBRARY DESTINATION "${package}/_mlir_libs")
install(FILES python/fixed.py "${PROJECT_BINARY_DIR}/_fixed_ops_gen.py" DESTINATION "${package}/dialects")
