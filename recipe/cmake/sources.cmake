# Adds the .cpp files of recipe/src to upstream's targets. They are in folders of
# their own, since upstream's CMake refuses an unlisted file beside its own.

function(_feedstock_add_sources folder)
  file(GLOB sources "${CMAKE_SOURCE_DIR}/${folder}/*.cpp")
  if(NOT sources)
    message(FATAL_ERROR "${folder} has no sources: copy recipe/src over upstream's source first")
  endif()
  foreach(target IN LISTS ARGN)
    # A library with an `obj.` twin only collects that twin's objects.
    if(TARGET obj.${target})
      set(target obj.${target})
    endif()
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

function(feedstock_sources)
  _feedstock_add_sources(lib/ExecutionEngine/Engine MLIRExecutionEngine MLIRExecutionEngineShared)
  _feedstock_add_sources(lib/ExecutionEngine/Async mlir_async_runtime)
  _feedstock_add_sources(lib/CAPI/ExecutionEngine/Extras MLIRCAPIExecutionEngine)
endfunction()
