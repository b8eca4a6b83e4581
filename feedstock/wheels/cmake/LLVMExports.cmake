# LLVM's targets in the wheels. Each component leads to libLLVM, and only TableGen, which that lacks, is an archive.

set(_llvm_library "libLLVM-${LLVM_VERSION_MAJOR}w.so")
add_library(LLVM SHARED IMPORTED)
set_target_properties(LLVM PROPERTIES
  IMPORTED_LOCATION "${LLVM_LIBRARY_DIR}/${_llvm_library}"
  IMPORTED_SONAME "${_llvm_library}"
  INTERFACE_INCLUDE_DIRECTORIES "${LLVM_INCLUDE_DIR}")
# It needs the system's zlib, which a compiler with a sysroot of its own, such as conda's, does not find.
set_property(TARGET LLVM PROPERTY INTERFACE_LINK_OPTIONS "LINKER:--allow-shlib-undefined")

add_library(LLVMTableGen STATIC IMPORTED)
set_target_properties(LLVMTableGen PROPERTIES
  IMPORTED_LOCATION "${LLVM_LIBRARY_DIR}/libLLVMTableGen.a"
  INTERFACE_LINK_LIBRARIES LLVMSupport)

foreach(_llvm_name IN LISTS LLVM_AVAILABLE_LIBS)
  if(_llvm_name MATCHES "^LLVM" AND NOT TARGET ${_llvm_name})
    add_library(${_llvm_name} INTERFACE IMPORTED)
    set_property(TARGET ${_llvm_name} PROPERTY INTERFACE_LINK_LIBRARIES LLVM)
  endif()
endforeach()

foreach(_llvm_name FileCheck count not split-file llc opt llvm-tblgen)
  add_executable(${_llvm_name} IMPORTED)
  set_property(TARGET ${_llvm_name} PROPERTY IMPORTED_LOCATION "${LLVM_TOOLS_BINARY_DIR}/${_llvm_name}")
endforeach()
unset(_llvm_library)

# The wheels' libraries use their own variables, such as TypeIDs, and -fPIE would give an executable copies of those.
# add_mlir_library compiles in an object library, which gets no options from what it links.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fPIC>")
set_property(TARGET LLVM PROPERTY INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX>:-fPIC>")
# For those object libraries and for TableGen, as a conda environment's flags do for the compiler.
include_directories(SYSTEM "${LLVM_INCLUDE_DIR}")

# Where find_package(MLIRPython) finds mlir-python, also in an isolated build.
list(APPEND CMAKE_PREFIX_PATH "${LLVM_INSTALL_PREFIX}/_mlir_libs")
