# Included by MLIRDetectPythonEnv.cmake. This MLIR has Python bindings, so a project such as
# upstream's standalone example builds its own too, and stops if it lacks a package for that.
# Here it goes on without them, unless the cache has MLIR_ENABLE_BINDINGS_PYTHON on.

# What upstream's search would not find.
function(_mlir_missing_python_packages out)
  find_package(Python3 QUIET COMPONENTS Interpreter)
  set(packages nanobind)
  if(COMMAND mlir_detect_pybind11_install)
    list(PREPEND packages pybind11)
  endif()
  set(missing)
  foreach(package IN LISTS packages)
    execute_process(COMMAND "${Python3_EXECUTABLE}" -c "import ${package}" RESULT_VARIABLE status ERROR_QUIET)
    if(${package}_DIR OR status EQUAL 0)
      continue()
    endif()
    # Before MLIR 22, CMake's own search comes next.
    if(COMMAND mlir_detect_${package}_install)
      # No copy has this version, so each is listed and none is loaded.
      find_package(${package} 0.0.0.1 EXACT CONFIG QUIET)
    endif()
    if(NOT ${package}_CONSIDERED_CONFIGS)
      list(APPEND missing ${package})
    endif()
  endforeach()
  list(JOIN missing " and " missing)
  set(${out} "${missing}" PARENT_SCOPE)
endfunction()

# CMake keeps upstream's macro under its name with a leading underscore.
macro(mlir_configure_python_dev_packages)
  set(_mlir_missing "")
  if(NOT MLIR_DISABLE_CONFIGURE_PYTHON_DEV_PACKAGES AND NOT "$CACHE{MLIR_ENABLE_BINDINGS_PYTHON}")
    _mlir_missing_python_packages(_mlir_missing)
  endif()
  if(_mlir_missing)
    message(WARNING "This project's Python bindings will not be built. For them, install ${_mlir_missing}.")
    set(MLIR_ENABLE_BINDINGS_PYTHON OFF)
  else()
    _mlir_configure_python_dev_packages()
  endif()
  unset(_mlir_missing)
endmacro()
