# Every usual way of linking MLIR. The test checks what each result holds and needs.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
set(LLVM_RUNTIME_OUTPUT_INTDIR "${CMAKE_BINARY_DIR}/out")
set(LLVM_LIBRARY_OUTPUT_INTDIR "${CMAKE_BINARY_DIR}/out")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/out")
set(LLVM_OPTIONAL_SOURCES c_api.c core.cpp engine.cpp tblgen.cpp)

find_package(MLIR REQUIRED CONFIG)
find_package(MLIR REQUIRED CONFIG) # as a second subproject would
list(APPEND CMAKE_MODULE_PATH "${MLIR_CMAKE_DIR}" "${LLVM_CMAKE_DIR}")
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(AddMLIRPython)
include(HandleLLVMOptions)
include_directories(${MLIR_INCLUDE_DIRS})

add_library(core OBJECT core.cpp)
function(program name)
  add_executable(${name} $<TARGET_OBJECTS:core>)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

program(plain MLIRIR MLIRPass)
program(static-llvm-first LLVMSupport LLVMCore MLIRIR)
get_property(dialects GLOBAL PROPERTY MLIR_DIALECT_LIBS)
get_property(conversions GLOBAL PROPERTY MLIR_CONVERSION_LIBS)
program(lists ${dialects} ${conversions} MLIROptLib)

add_mlir_dialect_library(MyDialect engine.cpp DISABLE_INSTALL ENABLE_AGGREGATION LINK_LIBS PUBLIC MLIRExecutionEngine)
program(dialect-library MyDialect)

add_executable(mlir-link c_api.c)
mlir_target_link_libraries(mlir-link PRIVATE MLIRCAPIIR)

add_mlir_aggregate(Aggregate SHARED DISABLE_INSTALL EMBED_LIBS MyDialect MLIRCAPIIR)
add_executable(aggregate c_api.c)
target_link_libraries(aggregate PRIVATE Aggregate)

add_mlir_python_common_capi_library(PythonCAPI
  INSTALL_COMPONENT python INSTALL_DESTINATION lib OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/out"
  RELATIVE_INSTALL_ROOT .. DECLARED_SOURCES MLIRPythonSources.Core)
add_executable(python-capi c_api.c)
target_link_libraries(python-capi PRIVATE PythonCAPI LLVMSupport)

add_tablegen(my-tblgen MY EXPORT MY tblgen.cpp)
target_link_libraries(my-tblgen PRIVATE MLIRTblgenLib MLIRTableGen)
add_tablegen(my-ir-tblgen MY_IR EXPORT MY tblgen.cpp)
target_link_libraries(my-ir-tblgen PRIVATE MLIRTblgenLib MLIRSupport)

if(MLIR_BINDINGS_PYTHON_NB_DOMAIN)
  message(FATAL_ERROR "A downstream project inherits the nanobind domain")
endif()
