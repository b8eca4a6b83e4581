# Included by MLIRConfig.cmake: the settings that go with MLIRTargets.cmake.

set(MLIR_LINK_MLIR_DYLIB ON)
set(MLIR_TARGETS_ARE_SHARED ON)
# add_mlir_aggregate refuses imported targets without this.
set(MLIR_INSTALL_AGGREGATE_OBJECTS ON)

# Our libLLVM is safe beside another LLVM, and conda-forge's in lib/ is not. They have one name, so the first folder on a
# binary's run path decides. conda's LDFLAGS put lib/ on it ahead of all that a target can add.
set(_mlir_folder "${MLIR_INSTALL_PREFIX}/lib/mlir${LLVM_VERSION_MAJOR}")
set(_mlir_llvm "${_mlir_folder}/libLLVM.so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}")
if(EXISTS "${_mlir_llvm}")
  set_target_properties(LLVM PROPERTIES IMPORTED_LOCATION_RELEASE "${_mlir_llvm}")
  foreach(_mlir_kind EXE SHARED MODULE)
    string(FIND "${CMAKE_${_mlir_kind}_LINKER_FLAGS}" "\"${_mlir_folder}\"" _mlir_found)
    if(_mlir_found EQUAL -1)
      string(PREPEND CMAKE_${_mlir_kind}_LINKER_FLAGS "-Xlinker -rpath -Xlinker \"${_mlir_folder}\" ")
    endif()
  endforeach()
endif()
unset(_mlir_folder)
unset(_mlir_llvm)
unset(_mlir_found)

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
