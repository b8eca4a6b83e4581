cmake_minimum_required(VERSION 3.20)
project(guest LANGUAGES C CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(MLIRPython REQUIRED CONFIG HINTS "${Python_SITEARCH}/mlir/_mlir_libs/cmake")
Python_add_library(guest MODULE WITH_SOABI guest.cpp)
target_link_libraries(guest PRIVATE MLIRPython::Support)
