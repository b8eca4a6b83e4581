# Included by the MLIRConfig.cmake of the assertions build. Half of MLIR's checks are in its
# headers and generated code, and LLVM_DEBUG and statistics in the user's own, so
# whatever uses this package is compiled without NDEBUG, in every build type.

# HandleLLVMOptions and lit's site files read this.
set(LLVM_ENABLE_ASSERTIONS ON)

# add_mlir_library compiles in an object library, which gets no options from what it links.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-UNDEBUG>")
set_property(TARGET MLIR APPEND PROPERTY INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX>:-UNDEBUG>")
