# What is built and installed: the `feedstock-ship` target and the `feedstock`
# install component.

# Installs one of upstream's CMake files so that it ends by including the named files of package/.
function(_feedstock_extend file)
  file(READ "${file}" text)
  # These would hide the user's choice of a generator. MLIRSharedLayout.cmake has the defaults.
  string(REGEX REPLACE "\nset\\(MLIR_[A-Z_]+_EXE [^\n]*" "" text "${text}")
  # Any LLVM of the same minor version will do.
  string(REPLACE "(LLVM \${LLVM_VERSION} EXACT" "(LLVM ${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}" text "${text}")
  foreach(name IN LISTS ARGN)
    string(APPEND text "\ninclude(\"\${CMAKE_CURRENT_LIST_DIR}/${name}.cmake\")\n")
    install(FILES "${FEEDSTOCK_DIR}/package/${name}.cmake" DESTINATION lib/cmake/mlir COMPONENT feedstock)
  endforeach()
  cmake_path(GET file FILENAME name)
  file(WRITE "${CMAKE_BINARY_DIR}/feedstock/${name}" "${text}")
  install(FILES "${CMAKE_BINARY_DIR}/feedstock/${name}" DESTINATION lib/cmake/mlir COMPONENT feedstock)
endfunction()

function(feedstock_ship)
  get_property(exported GLOBAL PROPERTY MLIR_EXPORTS)
  get_property(core_parts GLOBAL PROPERTY MLIR_STATIC_LIBS)
  get_property(capi_parts GLOBAL PROPERTY MLIR_CAPI_LIBS)
  list(REMOVE_ITEM core_parts ${FEEDSTOCK_RUNTIME_LIBRARIES})

  # All that upstream exports, less the archives of code in our shared
  # libraries, plus two generators that MLIRConfig.cmake names but upstream
  # does not install.
  set(shipped ${exported} mlir-irdl-to-cpp mlir-src-sharder)
  list(REMOVE_DUPLICATES shipped)
  list(REMOVE_ITEM shipped ${core_parts} ${capi_parts} MLIRExecutionEngine)
  install(TARGETS ${shipped} EXPORT MLIRShippedTargets COMPONENT feedstock)
  install(EXPORT MLIRShippedTargets DESTINATION lib/cmake/mlir COMPONENT feedstock)

  add_custom_target(feedstock-ship)
  add_dependencies(feedstock-ship ${shipped} mlir-headers mlir-python-sources)

  # Replaces upstream's list of archives with names that lead to the shared libraries.
  configure_file("${FEEDSTOCK_DIR}/package/MLIRTargets.cmake.in" feedstock/MLIRTargets.cmake @ONLY)
  set(additions MLIRSharedLayout)
  if("$ENV{MLIR_BUILD_KIND}" STREQUAL "assertions")
    list(APPEND additions MLIRAssertions)
  endif()
  _feedstock_extend("${CMAKE_BINARY_DIR}/cmake/modules/CMakeFiles/MLIRConfig.cmake" ${additions})
  _feedstock_extend("${CMAKE_SOURCE_DIR}/cmake/modules/MLIRDetectPythonEnv.cmake" MLIROptionalPython)
  # Upstream's build would give LLVM's version, which may be of another release.
  set(PACKAGE_VERSION "$ENV{MLIR_VERSION}")
  string(REGEX MATCH "[0-9]+$" LLVM_VERSION_PATCH "${PACKAGE_VERSION}")
  configure_file(cmake/modules/MLIRConfigVersion.cmake.in feedstock/MLIRConfigVersion.cmake @ONLY)
  install(FILES
    "${CMAKE_BINARY_DIR}/feedstock/MLIRTargets.cmake"
    "${CMAKE_BINARY_DIR}/feedstock/MLIRConfigVersion.cmake"
    DESTINATION lib/cmake/mlir COMPONENT feedstock)
  install(DIRECTORY cmake/modules/ DESTINATION lib/cmake/mlir COMPONENT feedstock
    FILES_MATCHING REGEX "/(AddMLIR.*|IRDLToCpp)\\.cmake$")
endfunction()
