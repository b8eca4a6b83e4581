# Included by MLIRConfig.cmake: the settings that go with MLIRTargets.cmake.

set(MLIR_LINK_MLIR_DYLIB ON)
set(MLIR_TARGETS_ARE_SHARED ON)
# add_mlir_aggregate refuses imported targets without this.
set(MLIR_INSTALL_AGGREGATE_OBJECTS ON)

# The generators that the user has not chosen: full paths, so that the environment need
# not be active. A cross build runs those of the build machine's own `mlir` package instead.
foreach(_mlir_row
    MLIR_TABLEGEN_EXE=mlir-tblgen
    MLIR_PDLL_TABLEGEN_EXE=mlir-pdll
    MLIR_SRC_SHARDER_TABLEGEN_EXE=mlir-src-sharder
    MLIR_IRDL_TO_CPP_EXE=mlir-irdl-to-cpp)
  string(REPLACE "=" ";" _mlir_row ${_mlir_row})
  list(POP_FRONT _mlir_row _mlir_variable _mlir_tool)
  if(${_mlir_variable})
    continue()
  endif()
  set(${_mlir_variable} "${MLIR_INSTALL_PREFIX}/bin/${_mlir_tool}")
  if(CMAKE_CROSSCOMPILING)
    find_program(${_mlir_variable}_NATIVE ${_mlir_tool} HINTS "$ENV{BUILD_PREFIX}/bin"
      NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(${_mlir_variable}_NATIVE)
      set(${_mlir_variable} "${${_mlir_variable}_NATIVE}")
    endif()
  endif()
endforeach()
unset(_mlir_variable)
unset(_mlir_tool)
