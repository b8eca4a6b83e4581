# The GPU runtimes. Upstream's own rules want nvcc and search the machine for a
# toolkit; these use the host prefix alone, and plain C++.

function(_feedstock_gpu_runtime name include library)
  list(TRANSFORM ARGN PREPEND "${CMAKE_SOURCE_DIR}/lib/ExecutionEngine/" OUTPUT_VARIABLE sources)
  add_library(${name} SHARED ${sources})
  target_compile_options(${name} PRIVATE -O2)
  target_include_directories(${name} SYSTEM PRIVATE "${include}")
  target_link_libraries(${name} PRIVATE "${library}" "$<TARGET_FILE:LLVMSupport>")
  # Both have the same function names, and one process may load both.
  target_link_options(${name} PRIVATE "LINKER:-Bsymbolic-functions,--exclude-libs,ALL")
  set_target_properties(${name} PROPERTIES
    SOVERSION ${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}
    INSTALL_RPATH "$ORIGIN")
  # No unversioned link, so that two versions share a prefix: the engine finds the
  # file by its bare name. No CMake target, since `mlir` does not bring these.
  install(TARGETS ${name} LIBRARY COMPONENT feedstock NAMELINK_SKIP)
  add_dependencies(feedstock-ship ${name})
endfunction()

function(feedstock_gpu)
  if(NOT LINUX)
    return()
  endif()
  set(host "$ENV{PREFIX}")
  file(GLOB cuda "${host}/targets/*-linux")
  _feedstock_gpu_runtime(mlir_cuda_runtime "${cuda}/include" "${cuda}/lib/stubs/libcuda.so"
    CudaRuntimeWrappers.cpp)
  llvm_update_compile_flags(mlir_cuda_runtime)
  # Our own code, which unlike LLVM's has exceptions.
  _feedstock_gpu_runtime(mlir_vulkan_runtime "${host}/include" "${host}/lib/libvulkan.so"
    Vulkan/Device.cpp Vulkan/Kernel.cpp Vulkan/Launch.cpp Vulkan/Wrappers.cpp)
  set_property(TARGET mlir_vulkan_runtime PROPERTY CXX_VISIBILITY_PRESET hidden)
endfunction()
