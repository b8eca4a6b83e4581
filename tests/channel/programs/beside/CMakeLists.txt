# squares.cpp as a module, and inside a Python of its own, whose global scope then has MLIR and LLVM.
cmake_minimum_required(VERSION 3.20)
project(beside LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(MLIR REQUIRED CONFIG)
find_package(Python REQUIRED COMPONENTS Development.Embed)

add_library(squares OBJECT squares.cpp)
target_include_directories(squares PRIVATE ../../../../recipe/tests/common)
target_link_libraries(squares PUBLIC MLIRExecutionEngine MLIRParser)

add_library(module MODULE)
target_link_libraries(module PRIVATE squares)

add_executable(python python.c)
target_link_libraries(python PRIVATE squares Python::Python)
target_link_options(python PRIVATE LINKER:--export-dynamic-symbol=squares)
