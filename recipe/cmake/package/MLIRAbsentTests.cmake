# Included by MLIRConfig.cmake. CMake hands a name that is no target to the linker, which would be
# the first to say that upstream's test libraries are absent. They are not defined as targets that
# fail, since projects ask `if(TARGET MLIRTestDialect)`, or build them under their own names.

option(MLIR_CHECK_TEST_LIBRARIES "Stop if a target links one of MLIR's test libraries, which are not installed" ON)

function(_mlir_check_test_libraries folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(private TARGET ${target} PROPERTY LINK_LIBRARIES)
    get_property(public TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    set(names ${private} ${public})
    # Other generator expressions have a condition, which may be false.
    list(TRANSFORM names REPLACE "^\\$<(BUILD_INTERFACE:|LINK_ONLY:|LINK_LIBRARY:[A-Z_]+,)([A-Za-z]+)>$" "\\2")
    list(FILTER names INCLUDE REGEX "^MLIR(Test[A-Za-z]+|[A-Za-z]+TestPasses|(Mesh|Shard)Test|(CAPI)?PythonTestDialect)$")
    list(REMOVE_DUPLICATES names)
    set(absent)
    foreach(name IN LISTS names)
      if(NOT TARGET ${name})
        list(APPEND absent ${name})
      endif()
    endforeach()
    if(absent)
      list(GET absent 0 first)
      list(JOIN absent ", " absent)
      message(SEND_ERROR "The target ${target} links ${absent}, but this MLIR has neither upstream's test dialect "
        "nor its test passes. Link and register them only if(TARGET ${first}), or build the ones that you need "
        "from llvm-project's mlir/test/lib as part of your project. To build only other targets, configure with "
        "-DMLIR_CHECK_TEST_LIBRARIES=OFF.")
    endif()
  endforeach()
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _mlir_check_test_libraries("${child}")
  endforeach()
endfunction()

# Once, when the whole project has declared its targets.
if(MLIR_CHECK_TEST_LIBRARIES)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CANCEL_CALL mlir_test_libraries)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" ID mlir_test_libraries
    CALL _mlir_check_test_libraries "${CMAKE_SOURCE_DIR}")
endif()
