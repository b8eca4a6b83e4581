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

# libMLIRCAPIImports.a. Imports.c says who links it; CMake projects have no use for it.
function(_feedstock_ship_imports)
  set(folder "${CMAKE_BINARY_DIR}/feedstock/imports")
  add_custom_command(OUTPUT "${folder}/Imports.inc"
    COMMAND "${CMAKE_COMMAND}" "-DLIBRARIES=$<TARGET_FILE:MLIR-C>$<SEMICOLON>$<TARGET_FILE:LLVM>"
      "-DOUTPUT=${folder}/Imports.inc" -P "${FEEDSTOCK_DIR}/list_imports.cmake"
    DEPENDS MLIR-C "${FEEDSTOCK_DIR}/list_imports.cmake" VERBATIM)
  add_library(feedstock-imports STATIC "${CMAKE_SOURCE_DIR}/lib/CAPI/Imports/Imports.c" "${folder}/Imports.inc")
  target_include_directories(feedstock-imports PRIVATE "${folder}")
  target_compile_definitions(feedstock-imports PRIVATE "LIBRARY=\"$<TARGET_SONAME_FILE_NAME:MLIR-C>\"")
  set_target_properties(feedstock-imports PROPERTIES OUTPUT_NAME MLIRCAPIImports POSITION_INDEPENDENT_CODE ON)
  install(TARGETS feedstock-imports COMPONENT feedstock)
  add_dependencies(feedstock-ship feedstock-imports)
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
  if(LINUX)
    _feedstock_ship_imports()
  endif()
  install(DIRECTORY utils/gdb-scripts utils/lldb-scripts DESTINATION share/mlir COMPONENT feedstock)
  install(PROGRAMS utils/generate-test-checks.py DESTINATION share/mlir COMPONENT feedstock)

  # Replaces upstream's list of archives with names that lead to the shared libraries.
  configure_file("${FEEDSTOCK_DIR}/package/MLIRTargets.cmake.in" feedstock/MLIRTargets.cmake @ONLY)
  set(additions MLIRSharedLayout MLIRAbsentTests)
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
