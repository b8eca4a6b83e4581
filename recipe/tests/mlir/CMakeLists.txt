cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(MLIR REQUIRED CONFIG)

foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "${target} is listed but not defined")
  endif()
endforeach()
execute_process(COMMAND "${MLIR_TABLEGEN_EXE}" --gen-dialect-decls -I "${MLIR_INCLUDE_DIRS}"
  "${MLIR_INCLUDE_DIRS}/mlir/Dialect/Func/IR/FuncOps.td" OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

# Static names throughout, LLVM's first: all must end at the shared libraries.
add_executable(jit ../libmlir-execution-engine/jit.cpp)
target_link_libraries(jit PRIVATE LLVMSupport MLIRParser MLIRExecutionEngine MLIRLLVMToLLVMIRTranslation)
