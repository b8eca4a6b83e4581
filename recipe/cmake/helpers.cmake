# The functions that LLVM's code generation calls on its own, such as __divti3.
# The engine takes a private copy of compiler-rt's, and offers it to compiled code.

function(feedstock_helpers)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" --rtlib=compiler-rt -print-libgcc-file-name
    OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND llvm-nm --defined-only --extern-only --just-symbol-name "${archive}"
    OUTPUT_VARIABLE names COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" names "${names}")
  # Arithmetic is named after its operands' machine modes.
  list(FILTER names INCLUDE REGEX "^_?__([a-z]+([sdt]i|[hbsdxt]f|[sdxt]c)[2-4]?|gnu_[fh]2[fh]_ieee|emutls_get_address)$")
  list(REMOVE_DUPLICATES names)
  if(NOT names MATCHES "__divti3")
    message(FATAL_ERROR "${archive} lacks the compiler's helper functions")
  endif()
  list(TRANSFORM names REPLACE ".+" "HELPER(\\0)\n")
  list(JOIN names "" lines)
  set(folder "${CMAKE_BINARY_DIR}/feedstock/helpers")
  file(CONFIGURE OUTPUT "${folder}/CompilerHelpers.inc" CONTENT "${lines}")

  foreach(target MLIRExecutionEngineShared obj.MLIRExecutionEngineShared)
    if(TARGET ${target})
      target_include_directories(${target} PRIVATE "${folder}")
    endif()
  endforeach()
  # Its symbols are hidden already.
  set_property(TARGET MLIRExecutionEngineShared APPEND PROPERTY LINK_LIBRARIES "${archive}")
endfunction()
