# Upstream's Python package, from the sources that the `mlir` package installs,
# linked to libMLIR-C in place of a libMLIRPythonCAPI with an MLIR of its own.
cmake_minimum_required(VERSION 3.20)
project(mlir-python LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(MLIR REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH "${MLIR_CMAKE_DIR}" "${LLVM_CMAKE_DIR}")
include(AddLLVM)
include(AddMLIR)
include(AddMLIRPython)
include(HandleLLVMOptions)

# Upstream's own search insists on pybind11 and NumPy, which no module here uses.
set(MLIR_DISABLE_CONFIGURE_PYTHON_DEV_PACKAGES ON)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind REQUIRED CONFIG HINTS "${SITE_PACKAGES}/nanobind/cmake")

# Upstream gives no way to ask nanobind for this. The install step strips, and build.sh first needs the names.
function(nanobind_strip)
endfunction()

# In a shared domain, our classes would collide with those of any other
# package's copy of the bindings.
set(MLIR_BINDINGS_PYTHON_NB_DOMAIN mlir_python_conda)

set(package "${CMAKE_BINARY_DIR}/mlir")
add_mlir_python_modules(modules
  ROOT_PREFIX "${package}"
  INSTALL_PREFIX "${SITE_PACKAGES}/mlir"
  DECLARED_SOURCES MLIRPythonSources MLIRPythonExtension.RegisterEverything
  COMMON_CAPI_LINK_LIBS MLIR-C)
add_mlir_python_sources_target(headers
  INSTALL_COMPONENT modules
  INSTALL_DIR "${SITE_PACKAGES}/mlir/_mlir_libs/include"
  OUTPUT_DIRECTORY "${package}/_mlir_libs/include"
  SOURCES_TARGETS MLIRPythonCAPI.HeaderSources)
# What those headers include, so that get_include_dirs() is enough for a C program.
set(prefix "${MLIR_INSTALL_PREFIX}/include")
file(GLOB_RECURSE included RELATIVE "${prefix}"
  "${prefix}/mlir/*.capi.h.inc" "${prefix}/mlir/Config/*.h" "${prefix}/llvm/Config/llvm-config.h" "${prefix}/llvm-c/*.h")
foreach(header IN LISTS included)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES "${prefix}/${header}" DESTINATION "${SITE_PACKAGES}/mlir/_mlir_libs/include/${folder}" COMPONENT modules)
endforeach()

# nanobind optimises for size, but building IR from Python runs in this module.
target_compile_options(modules.extension._mlir.dso PRIVATE -O2)

# From MLIR 22, most of that module is a library, which other extensions can use too.
set(support modules.extension.MLIRPythonSupport-${MLIR_BINDINGS_PYTHON_NB_DOMAIN}.so)
if(TARGET ${support})
  foreach(target ${support} nanobind-${MLIR_BINDINGS_PYTHON_NB_DOMAIN})
    target_compile_options(${target} PRIVATE -O2)
    if(LINUX)
      set_property(TARGET ${target} PROPERTY CXX_LINKER_LAUNCHER "${Python_EXECUTABLE}"
        "${CMAKE_CURRENT_LIST_DIR}/../cmake/isolate.py" MLIR_${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR})
    endif()
  endforeach()

  set(libs "${SITE_PACKAGES}/mlir/_mlir_libs")
  configure_file(MLIRPythonConfig.cmake.in MLIRPythonConfig.cmake @ONLY)
  install(FILES "${CMAKE_BINARY_DIR}/MLIRPythonConfig.cmake" DESTINATION "${libs}/cmake" COMPONENT modules)
  # nanobind's library fits the headers of its own release alone.
  install(DIRECTORY "${NB_DIR}/include/nanobind" DESTINATION "${libs}/include" COMPONENT modules)
  file(GLOB metadata "${SITE_PACKAGES}/nanobind-*.dist-info")
  install(FILES "${metadata}/licenses/LICENSE" DESTINATION "${libs}/include/nanobind" COMPONENT modules)
endif()
